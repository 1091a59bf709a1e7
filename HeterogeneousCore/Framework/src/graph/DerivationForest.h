#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "HeterogeneousCore/Framework/src/graph/Graph.h"

namespace sluice::detail {
  /// Which product is derived from which. A product's chain is itself, its derivation's input, and so on back to a root
  /// that is not derived. No question walks a chain, which may be as long as the pipeline.
  class DerivationForest {
   public:
    /// The modules must form no cycle.
    explicit DerivationForest(std::vector<Product> const& products);

    int root(int product) const { return nodes_[product].root; }

    /// The nearest product of the chain that adds the column, or else the root.
    int origin(int product, std::string const& name) const;

    /// The product of the chain that adds the column before any other does, or else the root.
    int first_adder(int product, std::string const& name) const;

    /// The nearest product of the chain that drops rows, if one is nearer than `ancestor`.
    std::optional<int> row_dropper(int product, int ancestor) const;

   private:
    static constexpr int none = -1;

    struct Node {
      int root = none;
      int row_dropper = none;
      int rank = 0;  ///< In depth-first order, so that a product's descendants have the ranks that follow its own.
    };

    /// The products of a chain that add one column.
    struct Adders {
      int first = none;
      int nearest = none;
    };

    Adders adders_at(std::string const& name, int rank) const;

    std::vector<Node> nodes_;
    /// For each added column: the ranks at which its adders change, with the new ones.
    std::unordered_map<std::string, std::map<int, Adders>> adders_;
  };
}  // namespace sluice::detail
