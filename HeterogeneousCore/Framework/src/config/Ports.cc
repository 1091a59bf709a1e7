#include "HeterogeneousCore/Framework/interface/Ports.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  detail::InputPort::InputPort(PortOwner* module, std::string const& key, std::string description, Side port_side,
                               ProductType port_type, bool is_optional, ParameterValue unset)
      : Port(key, port_side, std::move(port_type)),
        reads(module, key, std::move(unset), !is_optional, std::move(description)),
        optional(is_optional) {
    reads.has_default = false;
    module->inputs.push_back(this);
  }

  void detail::InputPort::read_as(std::string_view declared, std::string const& actual) {
    auto const place = find_column(type.columns, declared);
    if (!place) throw Error("its input '{}' declares no column '{}'", name, declared);
    type.columns[*place].name = actual;
  }

  detail::OutputPort::OutputPort(PortOwner* module, std::string product_name, Side port_side, ProductType port_type,
                                 bool is_open)
      : Port(std::move(product_name), port_side, std::move(port_type)), open(is_open) {
    module->outputs.push_back(this);
  }

  detail::ListPort::ListPort(PortOwner* module, std::string const& key, std::string description)
      : reads(module, key, std::vector<std::string>(), true, std::move(description)) {
    module->lists.push_back(this);
  }

  ColumnInput::ColumnInput(detail::PortOwner* module, std::string const& key, std::string description,
                           std::string column, CutPrecision precision)
      : InputPort(module, key, std::move(description), Side::device, {}) {
    type.columns.push_back({std::move(column), ColumnType::float64});
    readings.push_back(Reading::unrounded);
    cut_precision = precision;
  }

  ColumnsInput::ColumnsInput(detail::PortOwner* module, std::string const& key, std::string description, Schema usual)
      : InputPort(module, key, std::move(description), Side::device, {}) {
    type.columns = std::move(usual);
  }

  void ColumnsInput::add(Column column, Reading reading) {
    type.columns.resize(readings.size());
    type.columns.push_back(std::move(column));
    readings.push_back(reading);
  }

  JoinedInput::JoinedInput(detail::PortOwner* module)
      : InputPort(module, "inputs", "The products whose rows are joined", Side::host, {}, false,
                  std::vector<std::string>()),
        chosen_(module, "columns", std::vector<std::string>(), false, "The columns to take, in order; all if not set") {
    chosen_columns = &chosen_;
  }
}  // namespace sluice
