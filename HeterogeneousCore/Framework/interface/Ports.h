#pragma once

#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Parameter.h"
#include "HeterogeneousCore/Table/interface/Schema.h"

// The inputs and outputs that a module declares as members. The framework copies between host and device as needed.

namespace sluice {
  namespace detail {
    enum class Side { host, device };

    struct InputPort;
    struct OutputPort;

    struct PortOwner : Configurable {
      std::vector<InputPort*> inputs;
      std::vector<OutputPort*> outputs;
    };

    struct Port : Pinned {
      Port(std::string port_name, Side port_side, Schema port_columns)
          : name(std::move(port_name)), side(port_side), columns(std::move(port_columns)) {}

      std::string name;
      Side side;
      Schema columns;
      // Set before the first event:
      int product = -1;
      std::vector<int> slots;  ///< Where each column is held on this side.
    };

    struct SLUICE_API InputPort : Port {
      /// Declares the parameter that names the product.
      InputPort(PortOwner* module, std::string const& key, std::string description, Side side, Schema columns,
                ParameterValue unset = std::string());

      ParameterState reads;
      ParameterState const* chosen_columns = nullptr;  ///< Only a `JoinedInput` has them.
      std::vector<int> joined_products;
    };

    struct SLUICE_API OutputPort : Port {
      OutputPort(PortOwner* module, std::string name, Side side, Schema columns, bool open = false);

      bool open;
    };

    template <class Declared, Side Where>
    struct DeclaredInput : InputPort {
      DeclaredInput(PortOwner* module, std::string const& key, std::string description)
          : InputPort(module, key, std::move(description), Where, Declared::schema()) {}
    };

    template <class Declared, Side Where>
    struct DeclaredOutput : OutputPort {
      DeclaredOutput(PortOwner* module, std::string product_name)
          : OutputPort(module, std::move(product_name), Where, Declared::schema()) {}
    };
  }  // namespace detail

  /// A table that the module's kernels read. The configuration names its maker under the input's key.
  template <class Declared>
  using Input = detail::DeclaredInput<Declared, detail::Side::device>;

  /// A table that the module reads on the host.
  template <class Declared>
  using HostInput = detail::DeclaredInput<Declared, detail::Side::host>;

  /// A table that the module's kernels write.
  template <class Declared>
  using Output = detail::DeclaredOutput<Declared, detail::Side::device>;

  /// A table that the module writes on the host.
  template <class Declared>
  using HostOutput = detail::DeclaredOutput<Declared, detail::Side::host>;

  /// One host table, joined row by row from the products under the key `inputs`. The key `columns` chooses and orders
  /// its columns; without that it has all.
  class SLUICE_API JoinedInput : public detail::InputPort {
   public:
    explicit JoinedInput(detail::PortOwner* module);

    /// Known from `open` on.
    Schema const& schema() const { return columns; }

   private:
    detail::ParameterState chosen_;
  };

  /// A source's table that has whatever columns the other modules read from it, in the order that they ask.
  /// A column that only a `JoinedInput` asks for is text.
  class OpenOutput : public detail::OutputPort {
   public:
    OpenOutput(detail::PortOwner* module, std::string product_name)
        : OutputPort(module, std::move(product_name), detail::Side::host, {}, true) {}

    /// Known from `open` on.
    Schema const& schema() const { return columns; }
  };
}  // namespace sluice
