#include "HeterogeneousCore/Jit/src/expression/Statements.h"

namespace sluice::detail {
  Value Statements::keep(Value value) {
    if (value.whole || value.fraction) return value;
    auto name = fmt::format("v{}", variables_++);
    body_ += fmt::format("  {} const {} = {};\n", cpp_name(value.type), name, value.code);
    value.code = std::move(name);
    return value;
  }

  Value Statements::load(Column const& input) {
    auto& inputs = program_.signature.inputs;
    inputs.push_back({input.name, input.type, std::nullopt, input.shape});
    return keep({input.type, fmt::format("inputs[{}].pointer<{} const>()[{}]", inputs.size() - 1, cpp_name(input.type),
                                         input.shape == ColumnShape::scalar ? "0" : "i")});
  }

  Value Statements::take(Column const& parameter) {
    auto& parameters = program_.signature.parameters;
    parameters.push_back(parameter);
    return keep(
        {parameter.type, fmt::format("parameters[{}].value<{}>()", parameters.size() - 1, cpp_name(parameter.type))});
  }

  void Statements::store(Column const& output, Value const& value) {
    auto& outputs = program_.signature.outputs;
    body_ += fmt::format("  outputs[{}].pointer<{}>()[i] = canonical({});\n", outputs.size(), cpp_name(output.type),
                         value.code);
    outputs.push_back(output);
  }

  void Statements::fail_if(std::string const& condition, std::string const& what) {
    body_ += fmt::format("  if ({}) checks[{}].check().fail(i);\n", condition, program_.add_check("row {}: " + what));
  }

  Program Statements::finish() {
    auto const& [inputs, parameters, outputs] = program_.signature;
    program_.name = "expression";
    program_.subject = "the expression";
    program_.set_code(
        fmt::format("#include \"HeterogeneousCore/Jit/src/embedded/Arithmetic.h\"\n"
                    "namespace sluice::arithmetic {{\n"
                    "using detail::Word;\n"
                    "SLUICE_KERNEL void evaluate(Index i, Word const* inputs, Word const* parameters, "
                    "Word const* outputs, Word const* checks) {{\n{}}}\n}}",
                    body_),
        fmt::format("arithmetic::evaluate(i, words, words + {}, words + {}, words + {});", inputs.size(),
                    inputs.size() + parameters.size(), inputs.size() + parameters.size() + outputs.size()));
    return std::move(program_);
  }
}  // namespace sluice::detail
