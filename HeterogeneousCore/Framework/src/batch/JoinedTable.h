#pragma once

#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/detail/ProductStore.h"

namespace sluice::detail {
  /// Appends a text like "3 7 8" for each row of one event.
  void append_links_as_text(ProductStore& store, int product, int slot, Index event, std::vector<std::string>& texts);
}  // namespace sluice::detail
