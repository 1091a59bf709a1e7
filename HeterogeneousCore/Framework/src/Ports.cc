#include "HeterogeneousCore/Framework/interface/Ports.h"

namespace sluice {
  detail::InputPort::InputPort(PortOwner* module, std::string const& key, std::string description, Side port_side,
                               Schema port_columns, ParameterValue unset)
      : Port(key, port_side, std::move(port_columns)),
        reads(module, key, std::move(unset), true, std::move(description)) {
    module->inputs.push_back(this);
  }

  detail::OutputPort::OutputPort(PortOwner* module, std::string product_name, Side port_side, Schema port_columns,
                                 bool is_open)
      : Port(std::move(product_name), port_side, std::move(port_columns)), open(is_open) {
    module->outputs.push_back(this);
  }

  JoinedInput::JoinedInput(detail::PortOwner* module)
      : InputPort(module, "inputs", "The products whose rows are joined", detail::Side::host, {},
                  std::vector<std::string>()),
        chosen_(module, "columns", std::vector<std::string>(), false, "The columns to take, in order; all if not set") {
    chosen_columns = &chosen_;
  }
}  // namespace sluice
