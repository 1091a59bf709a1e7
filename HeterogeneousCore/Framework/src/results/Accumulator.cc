#include "HeterogeneousCore/Framework/interface/Accumulator.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  detail::AccumulatorPort::AccumulatorPort(PortOwner* module, std::string accumulator_name, Side filled_on)
      : name(std::move(accumulator_name)), side(filled_on), owner(module) {
    module->accumulators.push_back(this);
  }

  TallyWords detail::AccumulatorPort::started(std::vector<WideWord> const& sums) const {
    if (sums.empty() || sums.size() != words()) {
      throw Error("accumulator '{}' has no result: its module has not run, or configured it after `prepare`", name);
    }
    return sums;
  }

  detail::AccumulatorReader::AccumulatorReader(PortOwner* module, std::string const& key, std::string description)
      : reads(module, key, std::string(), true, std::move(description)) {
    module->accumulator_readers.push_back(this);
  }

  AccumulatorInputs::AccumulatorInputs(detail::PortOwner* module, std::string const& key, std::string description)
      : module_(module), reads_(module, key, std::vector<std::string>(), true, std::move(description)) {}

  std::deque<AccumulatorInput>& AccumulatorInputs::expand() {
    for (auto const& reference : reads_.texts()) {
      detail::AccumulatorReader& item = items_.emplace_back(&items_owner_, reads_.key, reads_.description);
      item.reads.value = reference;
      item.reads.origin = reads_.origin;
      module_->accumulator_readers.push_back(&item);
    }
    if (items_.empty()) reads_.reject("it must name at least one accumulator");
    return items_;
  }

  Table AccumulatorInput::of_run() { return hold(&detail::AccumulatorPort::run_sums); }

  Table AccumulatorInput::of_job() { return hold(&detail::AccumulatorPort::job_sums); }

  AccumulatorKind AccumulatorInput::kind() const {
    if (!accumulator) throw Error("the accumulator under '{}' cannot be read before `open`", reads.key);
    auto const reference = reads.texts().front();
    return {reference.substr(0, reference.find('.')), accumulator->name, accumulator->words(),
            [port = accumulator](TallyWords sums) { return port->table(sums); }};
  }

  Table AccumulatorInput::hold(std::vector<detail::WideWord> detail::AccumulatorPort::* sums) {
    if (!accumulator) throw Error("the accumulator under '{}' cannot be read before `open`", reads.key);
    held_ = accumulator->table(accumulator->started(accumulator->*sums));
    columns_.clear();
    std::size_t rows = 0;
    for (auto const& column : held_.columns) {
      std::visit(
          [&](auto const& cells) {
            columns_.push_back(cells.data());
            rows = cells.size();
          },
          column);
    }
    return {held_.schema, static_cast<Index>(rows), columns_};
  }
}  // namespace sluice
