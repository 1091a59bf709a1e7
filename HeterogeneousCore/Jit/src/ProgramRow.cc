#include "HeterogeneousCore/Jit/src/ProgramRow.h"

#include <bit>
#include <boost/container/small_vector.hpp>

#include "HeterogeneousCore/Jit/src/embedded/Arithmetic.h"
#include "HeterogeneousCore/Jit/src/embedded/IndexFault.h"

namespace sluice::detail {
  namespace {
    template <class Number>
    std::optional<std::uint64_t> word_for(ColumnType type, Number number) {
      if (type == ColumnType::float64) return std::bit_cast<std::uint64_t>(static_cast<double>(number));
      if (type == ColumnType::float32) return std::bit_cast<std::uint32_t>(static_cast<float>(number));
      return visit_type(type, [&]<class T>(std::type_identity<T>) -> std::optional<std::uint64_t> {
        if constexpr (std::integral<T>) {
          if (arithmetic::holds_exactly<T>(number)) return static_cast<std::uint64_t>(static_cast<T>(number));
        }
        return std::nullopt;
      });
    }

    std::optional<std::uint64_t> word_for(ColumnType, JitArgument::Cells const&) { return std::nullopt; }

    std::string describe_index_fault(char const* kernel, std::int64_t value) {
      auto const [row, index] = IndexFault::unpack(value);
      return fmt::format("{}, row {}: index {} is outside its view; keep it from 0 to the view's size() - 1", kernel,
                         row, index);
    }
  }  // namespace

}  // namespace sluice::detail

namespace sluice {
  bool JitArgument::fits(ColumnType type) const {
    return std::visit([&](auto const& held) { return detail::word_for(type, held).has_value(); }, value);
  }
}  // namespace sluice

namespace sluice::detail {

  ProgramRow::ProgramRow(Recorder& recorder, Program const& program, Extent size,
                         std::span<JitArgument const> arguments)
      : recorder_(recorder), program_(program), size_(size), arguments_(arguments) {
    auto const& [inputs, parameters, outputs] = program.signature;
    if (arguments.size() != inputs.size() + parameters.size() + outputs.size()) {
      throw Error("kernel '{}' was given {} arguments, but has {} inputs, {} parameters and {} outputs", program.name,
                  arguments.size(), inputs.size(), parameters.size(), outputs.size());
    }
    if (recorder.once()) packer_.emplace(*recorder.once(), size).shape.is_aligned = !program.takes_views;
    if (!packer_) packed_.event.extent = size;
    if (program.words() == 0) add_word(0);
    auto next = arguments.begin();
    for (auto const& input : inputs) add_cells(input, *next++, false);
    for (auto const& parameter : parameters) add_number(parameter, *next++);
    for (auto const& output : outputs) add_cells(output, *next++, true);
  }

  void ProgramRow::add_cells(Column const& column, JitArgument const& argument, bool is_output) {
    auto const* const cells = std::get_if<JitArgument::Cells>(&argument.value);
    if (!cells || cells->type != column.type || (is_output && !cells->is_writable)) {
      throw Error("kernel '{}' needs a {}span of {} for '{}'", program_.name, is_output ? "writable " : "",
                  name_of(column.type), column.name);
    }
    add_address(cells->data, column.shape == ColumnShape::rows ? size_of(column.type) : 0);
    if (program_.takes_views) {
      add_capacity(cells->size);
      return add_address(count_of(cells->size));
    }
    auto const needed = column.shape == ColumnShape::scalar ? 1 : capacity_of(size_);
    if (is_ever_less(capacity_of(cells->size), needed)) {
      throw Error("kernel '{}' needs {} elements of '{}', which has {}", program_.name, Extent(needed).capacity(),
                  column.name, cells->size.capacity());
    }
  }

  void ProgramRow::add_number(Column const& parameter, JitArgument const& argument) {
    auto const word = std::visit([&](auto const& held) { return word_for(parameter.type, held); }, argument.value);
    if (!word) {
      throw Error("kernel '{}' needs a number that {} holds for '{}'", program_.name, name_of(parameter.type),
                  parameter.name);
    }
    add_word(*word);
  }

  void ProgramRow::add_word(std::uint64_t value) {
    if (packer_) return add_for_batch({reinterpret_cast<std::byte*>(value)});
    packed_.event.words[count_++] = value;
  }

  void ProgramRow::add_address(CellAddress address, std::size_t cell_bytes) {
    if (packer_) return add_for_batch(packer_->rows(address, cell_bytes));
    add_word(reinterpret_cast<std::uintptr_t>(address.pointer));
  }

  void ProgramRow::add_capacity(Extent size) {
    auto const capacity = capacity_of(size);
    if (!packer_ || !capacity.batch()) return add_word(capacity.largest());
    add_for_batch({nullptr, packer_->sizes(capacity).offsets, SegmentedWord::capacity});
  }

  void ProgramRow::add_for_batch(Addresses words) {
    if (count_ < packed_.batch.words.size()) packed_.batch.words[count_] = {words};
    ++count_;
  }

  void ProgramRow::prepare_cells() const {
    for (auto const& input : arguments_.first(program_.signature.inputs.size())) {
      recorder_.check_read_size(std::get<JitArgument::Cells>(input.value).size, size_);
    }
    if (!program_.takes_views) return;
    // A launch of its own, since a row may write or add to any cell.
    for (auto const& output : arguments_.last(program_.signature.outputs.size())) {
      auto const& cells = std::get<JitArgument::Cells>(output.value);
      constexpr std::uint64_t zero = 0;
      if (cells.is_new) recorder_.fill(cells.data, cells.size, &zero, size_of(cells.type));
    }
  }

  void ProgramRow::launch(std::shared_ptr<KernelInfo const> const& kernel) {
    if (!kernel->segmented && recorder_.needs_event("its kernel has too many columns and parameters")) return;
    prepare_cells();
    boost::container::small_vector<CellAddress, 8> checks;
    while (count_ < program_.words()) add_address(checks.emplace_back(recorder_.open_check()));
    recorder_.keep(kernel);
    if (packer_) {
      packer_->recorder.launch(*kernel->segmented, size_, &packed_.batch, packer_->shape);
    } else {
      recorder_.launch(*kernel, &packed_.event);
    }
    for (std::size_t i = 0; i < checks.size(); ++i) {
      recorder_.settle_check(checks[i], program_.checks[i], program_.takes_views ? describe_index_fault : nullptr);
    }
  }
}  // namespace sluice::detail
