#include "python/src/PythonModules.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <cstring>

namespace sluice::python {
  namespace {
    class FedClaim final : public Claim {
     public:
      FedClaim(std::vector<FedEvent> events, std::deque<detail::OutputPort> const& outputs)
          : Claim(static_cast<Index>(events.size())), events_(std::move(events)), outputs_(&outputs) {}

      void fill(Index place, SourceContext& ctx) const override {
        auto const& event = events_[place];
        if (event.number) ctx.set_number(*event.number);
        if (event.run) ctx.set_run(*event.run);
        for (std::size_t i = 0; i < outputs_->size(); ++i) put(ctx, (*outputs_)[i], event.products.at(i), ctx.stream());
      }

     private:
      std::vector<FedEvent> events_;
      std::deque<detail::OutputPort> const* outputs_;
    };

    Result read_all(ProductReader& reader, ScopedContext const& ctx, std::deque<AnyInput> const& inputs,
                    Stream const* lane) {
      Result result{ctx.event(), {}};
      for (auto const& input : inputs) result.products.push_back(reader.read(ctx, input, lane));
      return result;
    }

    /// Arrays are always made on the device.
    Side side_for(detail::ProductType const& type, Side wanted) { return type.to_device ? Side::device : wanted; }
  }  // namespace

  nb::list to_python(std::vector<Result> const& results) {
    nb::list events;
    for (auto const& [id, products] : results) {
      events.append(nb::make_tuple(id.number, id.has_run ? std::optional(id.run) : std::nullopt,
                                   nb::cast(products, nb::rv_policy::copy)));
    }
    return events;
  }

  PythonSource::PythonSource(std::shared_ptr<Channel> channel) : channel_(std::move(channel)) {
    shares_device_memory = true;
  }

  void PythonSource::add_output(std::string const& name, ProductPlan const& plan, Side side) {
    auto const type = product_type_of(plan);
    bool const is_table = type.form == detail::ProductType::Form::table;
    auto& output =
        outputs_.emplace_back(this, name, side_for(type, side), is_table ? detail::ProductType() : type, is_table);
    if (is_table && !plan.empty()) output.offered = type.columns;
  }

  std::unique_ptr<Claim> PythonSource::claim(ClaimLimits limits) {
    auto events = channel_->claim(limits);
    return events ? std::make_unique<FedClaim>(std::move(*events), outputs_) : nullptr;
  }

  PythonSink::PythonSink(std::shared_ptr<Channel> channel, std::vector<std::optional<Side>> const& sides)
      : channel_(std::move(channel)) {
    shares_device_memory = true;
    for (auto const side : sides) inputs_.emplace_back(this, std::to_string(inputs_.size()), side, true);
  }

  void PythonSink::ask_for(ProductPlan const& columns) {
    asked_.emplace(this, "columns", "The source", Side::host, product_type_of(columns), true);
  }

  void PythonSink::open(JobInfo const&) {
    for (auto const& input : inputs_) input.require_readable();
  }

  void PythonSink::format(ScopedContext const& ctx, std::string& bytes) const {
    std::scoped_lock const lock(mutex_);
    auto const place = ctx.event().place;
    uncommitted_.insert_or_assign(place, read_all(reader_, ctx, inputs_, nullptr));
    bytes.append(reinterpret_cast<char const*>(&place), sizeof place);
  }

  void PythonSink::commit(std::string_view bytes) {
    std::vector<Result> results;
    for (std::uint64_t place = 0; !bytes.empty(); bytes.remove_prefix(sizeof place)) {
      std::memcpy(&place, bytes.data(), sizeof place);
      std::scoped_lock const lock(mutex_);
      results.push_back(std::move(uncommitted_.at(place)));
      // Those before it have failed and were skipped.
      uncommitted_.erase(uncommitted_.begin(), uncommitted_.upper_bound(place));
    }
    channel_->deliver(std::move(results));
  }

  PythonProducer::PythonProducer(std::shared_ptr<PyObject> function, std::vector<std::string> const& keys,
                                 ProductPlan const& plan, Side side)
      : function_(std::move(function)),
        output_(this, "result", side_for(product_type_of(plan), side), product_type_of(plan)) {
    for (auto const& key : keys) inputs_.emplace_back(this, key, side, false);
  }

  void PythonProducer::open(JobInfo const&) {
    for (auto const& input : inputs_) input.require_readable();
  }

  void PythonProducer::produce(BatchContext& batch) const {
    std::vector<ScopedContext*> events;
    batch.each([&](ScopedContext& ctx) { events.push_back(&ctx); });
    auto const& stream = batch.stream();
    InLane const scope(stream);
    ProductReader reader;
    std::vector<Result> inputs;
    inputs.reserve(events.size());
    for (auto const* const ctx : events) inputs.push_back(read_all(reader, *ctx, inputs_, &stream));

    std::vector<std::variant<std::monostate, std::string, Product>> answers;
    {
      nb::gil_scoped_acquire const gil;
      try {
        answers = nb::cast<decltype(answers)>(nb::handle(function_.get())(stream.device(), to_python(inputs)));
      } catch (nb::python_error const& error) {
        throw Error("{}", error.what());
      }
    }

    for (std::size_t i = 0; i < events.size(); ++i) {
      auto const& answer = answers.at(i);
      if (std::holds_alternative<std::monostate>(answer)) events[i]->reject();
      if (auto const* const failure = std::get_if<std::string>(&answer)) batch.fail(events[i]->index(), *failure);
      try {
        if (auto const* const product = std::get_if<Product>(&answer)) put(*events[i], output_, *product, stream);
      } catch (OutOfMemory const&) {
        throw;
      } catch (DeviceError const&) {
        throw;
      } catch (Error const& error) {
        batch.fail(events[i]->index(), error.what());
      }
    }
  }
}  // namespace sluice::python
