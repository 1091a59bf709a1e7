#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "HeterogeneousCore/Jit/interface/Expressions.h"
#include "HeterogeneousCore/Jit/interface/JitCache.h"
#include "python/src/Bindings.h"
#include "python/src/KernelCall.h"

namespace sluice::python {
  namespace {
    /// The kernels of one text, by all that they were compiled for. It needs the GIL.
    class KernelVariants {
     public:
      template <class Make>
      JitKernel find(std::string const& key, Make make) {
        // Each whole number of an expression is part of its code.
        constexpr std::size_t most_kept = 256;
        if (auto const found = kernels_.find(key); found != kernels_.end()) return found->second;
        auto kernel = make();
        if (kernels_.size() == most_kept) kernels_.clear();
        return kernels_.try_emplace(key, kernel).first->second;
      }

     private:
      std::map<std::string, JitKernel> kernels_;
    };

    std::int64_t whole_number(nb::handle name, nb::handle value) {
      if (std::int64_t whole = 0; nb::try_cast(value, whole)) return whole;
      auto const text = nb::str("{} is {}, which does not fit into int64; give it a type, as with numpy.uint64");
      throw std::overflow_error(text.format(name, value).c_str());
    }

    /// An expression for `evaluate`.
    class Formula {
     public:
      Formula(std::string text, nb::object otherwise)
          : expression_(std::move(text), "the expression"), otherwise_(std::move(otherwise)) {
        for (auto const& name : expression_.names()) names_.emplace_back(name.c_str());
      }

      nb::object evaluate(nb::dict const& known) {
        KernelCall call;
        std::string key;
        for (auto const& name : names_) {
          nb::handle const value = PyDict_GetItem(known.ptr(), name.ptr());
          if (!value) {
            key += '-';
          } else if (PyFloat_CheckExact(value.ptr())) {
            key += '.';
            call.parameters.emplace_back(PyFloat_AS_DOUBLE(value.ptr()));
          } else if (is_in_code(value)) {
            key += fmt::format("({}{})", PyBool_Check(value.ptr()) ? "?" : "", whole_number(name, nb::int_(value)));
          } else {
            auto const& array = call.inputs.emplace_back(to_array(name, value, otherwise_));
            key += static_cast<char>((array.layout.rank() == 0 ? 'a' : 'A') + static_cast<int>(number_type(array)));
          }
        }
        auto const kernel = kernels_.find(key, [&] { return compile(known, call); });
        auto const shape = call.broadcast();
        return call.run(kernel, call.common_device(true), shape).front();
      }

     private:
      static bool is_in_code(nb::handle value) { return PyBool_Check(value.ptr()) || PyLong_CheckExact(value.ptr()); }

      JitKernel compile(nb::dict const& known, KernelCall const& call) const {
        std::vector<std::string> all;
        for (auto const& [name, value] : known) {
          if (nb::isinstance<nb::str>(name)) all.push_back(nb::cast<std::string>(name));
        }
        ExpressionCompiler compiler({[](auto const&) { return std::optional<Column>(); }, [&] { return all; },
                                     [&](auto const& name) { return std::ranges::count(all, name) > 0; }});
        auto input = call.inputs.begin();
        for (auto const& name : names_) {
          nb::handle const value = PyDict_GetItem(known.ptr(), name.ptr());
          if (!value) continue;
          if (PyFloat_CheckExact(value.ptr())) {
            compiler.add_parameter(name.c_str());
          } else if (PyBool_Check(value.ptr())) {
            compiler.add_flag(name.c_str(), nb::cast<bool>(value));
          } else if (is_in_code(value)) {
            compiler.add_whole_number(name.c_str(), whole_number(name, value));
          } else {
            auto const shape = input->layout.rank() == 0 ? ColumnShape::scalar : ColumnShape::rows;
            compiler.add_input({name.c_str(), number_type(*input++), std::nullopt, shape});
          }
        }
        compiler.add_output("result", expression_);
        return compiler.finish();
      }

      Expression expression_;
      nb::object otherwise_;
      std::vector<nb::str> names_;
      KernelVariants kernels_;
    };

    /// The function of a `Kernel`.
    class Function {
     public:
      Function(nb::bytes const& code, std::optional<std::filesystem::path> file, std::string name,
               std::vector<std::pair<std::string, std::string>> const& outputs, nb::object otherwise)
          : code_(code.c_str(), code.size()),
            file_(std::move(file)),
            name_(std::move(name)),
            otherwise_(std::move(otherwise)) {
        for (auto const& [output, type] : outputs) outputs_.push_back({output, number_type(DType::named(type))});
      }

      nb::list call(nb::tuple const& arguments, std::optional<std::vector<std::int64_t>> const& shape,
                    std::optional<Device> device) {
        KernelCall call;
        std::string types;
        for (auto const argument : arguments) {
          if (names_.size() == types.size()) names_.emplace_back(argument_name(types.size()).c_str());
          types += static_cast<char>(add(call, nb::str(names_[types.size()]), argument));
        }
        if (!shape && call.inputs.empty()) throw nb::type_error("a kernel without arrays needs a shape");
        auto const kernel = kernels_.find(types + static_cast<char>(call.inputs.size()), [&] {
          JitSignature signature{{}, {}, outputs_};
          for (std::size_t place = 0; place < types.size(); ++place) {
            (place < call.inputs.size() ? signature.inputs : signature.parameters)
                .push_back({argument_name(place), static_cast<ColumnType>(types[place])});
          }
          return file_ ? JitKernel::from_file(*file_, name_, signature)
                       : JitKernel::from_source(code_, name_, signature);
        });
        nb::list results;
        for (auto const& result : call.run(kernel, device ? *device : call.common_device(false),
                                           shape ? to_shape(*shape) : Shape(call.inputs.front().layout.shape)))
          results.append(result);
        return results;
      }

     private:
      static std::string argument_name(std::size_t place) { return fmt::format("argument_{}", place); }

      ColumnType add(KernelCall& call, nb::handle name, nb::handle argument) const {
        bool const has_type = nb::isinstance(argument, classes().numpy_scalar);
        if (!has_type && !PyFloat_Check(argument.ptr()) && !PyLong_Check(argument.ptr())) {
          if (!call.parameters.empty()) throw nb::type_error("a kernel takes its arrays first, and then its numbers");
          return number_type(call.inputs.emplace_back(to_array(name, argument, otherwise_)));
        }
        auto const type = has_type                        ? number_type(to_array(name, argument, otherwise_))
                          : PyBool_Check(argument.ptr())  ? ColumnType::boolean
                          : PyFloat_Check(argument.ptr()) ? ColumnType::float64
                                                          : ColumnType::int64;
        if (type == ColumnType::float32 || type == ColumnType::float64) {
          call.parameters.emplace_back(nb::cast<double>(nb::float_(argument)));
        } else if (type == ColumnType::uint64) {
          call.parameters.emplace_back(nb::cast<std::uint64_t>(nb::int_(argument)));
        } else {
          call.parameters.emplace_back(whole_number(name, nb::int_(argument)));
        }
        return type;
      }

      std::string code_;
      std::optional<std::filesystem::path> file_;
      std::string name_;
      nb::object otherwise_;
      Schema outputs_;
      std::vector<nb::str> names_;
      KernelVariants kernels_;
    };
  }  // namespace

  void bind_jit(nb::module_& module) {
    module.def("check_syntax", [](std::string text, std::string origin) {
      Expression const parsed(std::move(text), std::move(origin));
    });
    nb::class_<Formula>(module, "Formula").def(nb::init<std::string, nb::object>()).def("evaluate", &Formula::evaluate);

    nb::class_<Function>(module, "Function")
        .def(nb::init<nb::bytes const&, std::optional<std::filesystem::path>, std::string,
                      std::vector<std::pair<std::string, std::string>> const&, nb::object>(),
             nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
        .def("call", &Function::call, nb::arg(), nb::arg().none(), nb::arg().none());

    module.def("jit_cache_status", [] {
      auto const status = jit_cache::status();
      return std::tuple(status.folder.empty() ? std::nullopt : std::optional(status.folder), status.programs,
                        status.bytes, status.limit_bytes, status.compiled, status.cached);
    });
    module.def("clear_jit_cache", &jit_cache::clear, WithoutGil());
  }
}  // namespace sluice::python
