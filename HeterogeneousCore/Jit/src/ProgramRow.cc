#include "HeterogeneousCore/Jit/src/ProgramRow.h"

#include <bit>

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

  ProgramRow::ProgramRow(Program const& program, Extent size, std::span<JitArgument const> arguments)
      : program_(program), arguments_(arguments) {
    auto const& [inputs, parameters, outputs] = program.signature;
    if (arguments.size() != inputs.size() + parameters.size() + outputs.size()) {
      throw Error("kernel '{}' was given {} arguments, but has {} inputs, {} parameters and {} outputs", program.name,
                  arguments.size(), inputs.size(), parameters.size(), outputs.size());
    }
    packed_.extent = size;
    packed_.words[0] = 0;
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
    add(cells->data);
    if (program_.takes_views) {
      packed_.words[count_++] = cells->size.capacity();
      return add(cells->size.device_pointer());
    }
    Index const needed = column.shape == ColumnShape::scalar ? 1 : packed_.extent.capacity();
    if (cells->size.capacity() < needed) {
      throw Error("kernel '{}' needs {} elements of '{}', which has {}", program_.name, needed, column.name,
                  cells->size.capacity());
    }
  }

  void ProgramRow::add_number(Column const& parameter, JitArgument const& argument) {
    auto const word = std::visit([&](auto const& held) { return word_for(parameter.type, held); }, argument.value);
    if (!word) {
      throw Error("kernel '{}' needs a number that {} holds for '{}'", program_.name, name_of(parameter.type),
                  parameter.name);
    }
    packed_.words[count_++] = *word;
  }

  void ProgramRow::prepare_cells(Recorder& recorder) const {
    for (auto const& input : arguments_.first(program_.signature.inputs.size())) {
      recorder.check_read_size(std::get<JitArgument::Cells>(input.value).size, packed_.extent);
    }
    if (!program_.takes_views) return;
    // A launch of its own, since a row may write or add to any cell.
    for (auto const& output : arguments_.last(program_.signature.outputs.size())) {
      auto const& cells = std::get<JitArgument::Cells>(output.value);
      constexpr std::uint64_t zero = 0;
      if (cells.is_new) recorder.fill(const_cast<void*>(cells.data), cells.size, &zero, size_of(cells.type));
    }
  }

  void ProgramRow::launch(Recorder& recorder, std::shared_ptr<KernelInfo const> const& kernel) {
    prepare_cells(recorder);
    auto first_check = count_;
    while (count_ < program_.words()) add(recorder.open_check());
    recorder.keep(kernel);
    recorder.launch(*kernel, &packed_);
    for (auto const* const message : program_.checks) {
      recorder.settle_check(reinterpret_cast<std::int64_t const*>(packed_.words[first_check++]), message,
                            program_.takes_views ? describe_index_fault : nullptr);
    }
  }
}  // namespace sluice::detail
