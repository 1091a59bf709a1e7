#include "plugins/Jit/src/CompiledModule.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>

namespace sluice {
  namespace {
    using Arguments = boost::container::small_vector<JitArgument, 16>;
    using Cells = JitArgument::Cells;
  }  // namespace

  std::string const& CompiledModule::origin_of(std::string_view key) const {
    return (*std::ranges::find(parameters, key, &detail::ParameterState::key))->origin;
  }

  void CompiledModule::load_kernels(Device device) {
    for (auto const& warning : std::exchange(warnings_, {})) fmt::print(stderr, "sluice: warning: {}\n", warning);
    kernel().load(device);
  }

  void CompiledModule::note_names(Expression const& expression) {
    for (auto const& name : expression.names()) {
      names_used_.push_back(name);
      if (std::ranges::count(*parameters_, name, &Entry::name) == 0 && std::ranges::count(names_added, name) == 0) {
        names_read.push_back(name);
      }
    }
  }

  void CompiledModule::declare_parameters(ExpressionCompiler& compiler, ColumnFinder const& finder) {
    for (auto const& entry : *parameters_) {
      if (finder.has(entry.name) || std::ranges::count(names_added, entry.name) > 0) {
        entry.reject("a column has the same name");
      }
      // It may be a typing mistake, or its expression may have been replaced.
      if (std::ranges::count(names_used_, entry.name) == 0) warnings_.push_back(entry.origin + " is not used");
      if (auto const* const flag = std::get_if<bool>(&entry.value)) {
        compiler.add_flag(entry.name, *flag);
      } else if (auto const* const whole = std::get_if<std::int64_t>(&entry.value)) {
        compiler.add_whole_number(entry.name, *whole);
      } else if (auto const* const fraction = std::get_if<double>(&entry.value)) {
        compiler.add_parameter(entry.name);
        values_.emplace_back(*fraction);
      } else {
        entry.reject("it must be a number, true or false");
      }
    }
  }

  void CompiledModule::use(JitKernel kernel) {
    input.type.columns = kernel.signature().inputs;
    if (keeps_rows) output.type.columns = kernel.signature().outputs;
    kernel_ = std::move(kernel);
  }

  void CompiledModule::launch(ScopedContext& ctx, std::span<JitArgument const> outputs) const {
    auto& store = store_of(ctx);
    auto const event = place_in_batch(ctx);
    auto const rows = store.extent(input.product, event);
    Arguments arguments;
    for (auto const& column : kernel().signature().inputs) {
      arguments.emplace_back(Cells{column.type, store.address(input.slots[arguments.size()], event),
                                   column.shape == ColumnShape::scalar ? 1 : rows, false});
    }
    for (auto const& value : values_) arguments.push_back(value);
    for (auto const& cells : outputs) arguments.push_back(cells);
    kernel().launch_with(ctx, rows, {arguments.data(), arguments.size()});
  }

  void CompiledModule::produce(ScopedContext& ctx) const {
    auto& store = store_of(ctx);
    auto const event = place_in_batch(ctx);
    auto const rows = store.extent(input.product, event);
    store.declare(output, event, rows);
    store.links(output.product, event) = store.links(input.product, event);
    Arguments outputs;
    for (auto const& column : output.type.columns) {
      auto const bytes = size_of(column.type);
      outputs.emplace_back(Cells{column.type,
                                 store.allocate(output.slots[outputs.size()], event, rows.capacity() * bytes, bytes),
                                 rows, true, true});
    }
    launch(ctx, {outputs.data(), outputs.size()});
  }
}  // namespace sluice
