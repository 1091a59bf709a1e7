#pragma once

#include <memory>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/CollectionSource.h"
#include "HeterogeneousCore/Framework/interface/detail/Configuration.h"
#include "HeterogeneousCore/Framework/interface/detail/Registry.h"

namespace sluice::detail {
  struct GraphModule {
    std::string name;
    std::string type;
    std::string origin;
    bool lacks_device_code;
    std::shared_ptr<Module> object;
    /// Null for the source and for conditions.
    std::unique_ptr<ParameterState> only_if = nullptr;
    std::vector<std::size_t> gates = {};  ///< The modules that `only_if` names.
    bool is_needed = false;               ///< It is in the pipeline's `order`.
    bool is_fused = false;                ///< Other modules do its work, and fill its accumulators.
  };

  struct Product {
    std::size_t module;
    OutputPort* port;
  };

  /// One column of an input.
  struct Binding {
    int product;
    std::optional<std::size_t> column;  ///< Of the product; none if it lacks an optional column.

    bool operator==(Binding const&) const = default;
  };

  /// The modules of a checked configuration, and which columns each input reads. The source is module 0.
  struct Graph {
    /// Throws `ConfigError`. Unless it `will_run`, its source takes nothing from a pipe.
    explicit Graph(Configuration const& configuration, bool will_run = false);

    /// The modules that shape the result: those in `order`, and then the fused ones.
    std::vector<std::size_t> modules_in_use() const;

    std::vector<GraphModule> modules;
    std::vector<Product> products;
    std::vector<std::size_t> order;  ///< The modules that are needed, as they run.
    std::map<InputPort const*, std::vector<Binding>> bindings;
  };

  /// Lets modules that can be fused add the ones that do their work. `source` is null unless it has collections.
  void fuse_modules(Graph& graph, CollectionSource* source);

  /// Fills `products`, and finds what each input, `only_if` and reader of an accumulator names.
  void connect_modules(Graph& graph);

  /// Throws `ConfigError` if an `only_if` names a module that keeps every event.
  void check_gates(Graph const& graph);

  /// The way out, in a message about an `only_if`.
  inline constexpr std::string_view name_a_filter =
      "name a filter, such as an EnergyTrigger or a producer of your own that rejects events";

  /// Fills `bindings`, and gives open outputs, derivations and joined inputs their columns.
  void bind_columns(Graph& graph, bool will_run);

  /// The products that an input names.
  std::vector<int> products_of(InputPort const& input);
}  // namespace sluice::detail
