#pragma once

#include <functional>

#include "HeterogeneousCore/Framework/src/graph/Graph.h"

namespace sluice::detail {
  /// Gives each input its `references`. One that reads a source with collections gets the table with the rows of the
  /// columns that it reads itself.
  ///
  /// A derivation that reads only single values has no rows of its own, so it is repeated for each collection that is
  /// read through it. `repeat(module, name)` appends such a copy to the graph's modules. `source` is null unless it has
  /// collections.
  void choose_collections(Graph& graph, CollectionSource* source,
                          std::function<void(std::size_t, std::string const&)> const& repeat);
}  // namespace sluice::detail
