#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "HeterogeneousCore/Device/interface/Context.h"
#include "HeterogeneousCore/Jit/interface/Expressions.h"
#include "HeterogeneousCore/Jit/interface/JitCache.h"
#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "python/src/Bindings.h"

namespace sluice::python {
  namespace {
    /// Each has its name, its type, and whether it is one value for all rows.
    using Plan = std::vector<std::tuple<std::string, std::string, bool>>;
    using ParameterValue = std::variant<bool, std::int64_t, std::uint64_t, double>;

    ColumnType number_type(DType const& type) {
      if (!type.column) throw ValueError("compiled code does not take {}", type.name);
      return *type.column;
    }

    Schema to_schema(Plan const& plan) {
      Schema schema;
      for (auto const& [name, type, is_scalar] : plan) {
        schema.push_back(
            {name, number_type(DType::named(type)), std::nullopt, is_scalar ? ColumnShape::scalar : ColumnShape::rows});
      }
      return schema;
    }

    /// Each float among `numbers` becomes a parameter.
    JitKernel of_expression(
        Expression const& expression, Plan const& inputs,
        std::vector<std::tuple<std::string, std::variant<bool, std::int64_t, double>>> const& numbers,
        std::vector<std::string> const& names) {
      ExpressionCompiler compiler({[](auto const&) { return std::optional<Column>(); }, [&] { return names; },
                                   [&](auto const& name) { return std::ranges::count(names, name) > 0; }});
      for (auto const& input : to_schema(inputs)) compiler.add_input(input);
      for (auto const& [name, number] : numbers) {
        if (auto const* const flag = std::get_if<bool>(&number)) {
          compiler.add_flag(name, *flag);
        } else if (auto const* const whole = std::get_if<std::int64_t>(&number)) {
          compiler.add_whole_number(name, *whole);
        } else {
          compiler.add_parameter(name);
        }
      }
      compiler.add_output("result", expression);
      return compiler.finish();
    }

    /// Returns the outputs, when they are ready.
    std::vector<AnyArray> run(JitKernel const& kernel, Device device, Shape const& shape,
                              std::vector<AnyArray> const& inputs, std::vector<ParameterValue> const& parameters) {
      auto const count = [](std::int64_t size) {
        if (size > max_index) throw ValueError("an array has {} elements, and the limit is {}", size, max_index);
        return static_cast<Index>(size);
      };
      auto const size = count(Layout::contiguous(shape, Order::c).size());
      kernel.load(device);
      ContextGuard const guard(device);
      std::vector<AnyArray> packed;
      std::vector<AnyArray> outputs;
      std::vector<JitArgument> arguments;
      Queue queue(current_stream(device), device_memory(device), pinned_memory(device));
      auto const add = [&](AnyArray const& array, bool is_output) {
        order_after(queue.stream(), array.stream);
        arguments.emplace_back(JitArgument::Cells{number_type(*array.type), array.data(), count(array.layout.size()),
                                                  is_output, is_output});
      };
      for (auto const& input : inputs) add(packed.emplace_back(input.packed(*input.type)), false);
      for (auto const& number : parameters) std::visit([&](auto value) { arguments.emplace_back(value); }, number);
      for (auto const& output : kernel.signature().outputs) {
        add(outputs.emplace_back(AnyArray::empty(shape, DType::of(output.type), device)), true);
      }
      kernel.launch_with(queue, size, arguments);
      queue.wait();
      return outputs;
    }
  }  // namespace

  void bind_jit(nb::module_& module) {
    nb::class_<Expression>(module, "Expression")
        .def(nb::init<std::string, std::string>())
        .def("names", &Expression::names);

    nb::class_<JitKernel>(module, "JitKernel")
        .def_static("of_expression", &of_expression)
        .def_static(
            "of_function",
            [](nb::bytes const& code, std::optional<std::filesystem::path> const& file, std::string const& function,
               Plan const& inputs, Plan const& parameters, Plan const& outputs) {
              JitSignature const signature{to_schema(inputs), to_schema(parameters), to_schema(outputs)};
              return file ? JitKernel::from_file(*file, function, signature)
                          : JitKernel::from_source({code.c_str(), code.size()}, function, signature);
            },
            nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg())
        .def(
            "run",
            [](JitKernel const& kernel, Device device, std::vector<std::int64_t> const& shape,
               std::vector<AnyArray> const& inputs, std::vector<ParameterValue> const& parameters) {
              return run(kernel, device, to_shape(shape), inputs, parameters);
            },
            WithoutGil());

    module.def("jit_cache_status", [] {
      auto const status = jit_cache::status();
      return std::tuple(status.folder.empty() ? std::nullopt : std::optional(status.folder), status.programs,
                        status.bytes, status.limit_bytes, status.compiled, status.cached);
    });
    module.def("clear_jit_cache", &jit_cache::clear, WithoutGil());
  }
}  // namespace sluice::python
