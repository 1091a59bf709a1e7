#pragma once

#include "plugins/IO/src/root/Branches.h"
#include "plugins/IO/src/root/Bytes.h"

namespace sluice::io::root {
  /// A group of rows as the bytes of one basket for each branch.
  class BasketGroup {
   public:
    struct Basket {
      std::int64_t start;  ///< In `bytes`.
      std::int64_t stored_bytes;
      std::int64_t full_bytes;
      std::int64_t longest;  ///< The largest value of a counter, or the length of the longest text.
    };

    /// Takes the plain columns that the branches were laid out for.
    BasketGroup(std::span<Branch const> branches, arrow::ArrayVector const& columns, std::string const& tree);

    /// Tells the baskets where they are in the file, which each one's key says.
    void move_to(std::int64_t place);

    std::int64_t rows;
    std::vector<Basket> baskets;
    std::vector<std::uint8_t> bytes;
  };
}  // namespace sluice::io::root
