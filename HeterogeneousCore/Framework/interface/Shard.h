#pragma once

#include <cstdint>

namespace sluice {
  /// One of several consecutive stretches of a job's events.
  struct Shard {
    std::uint64_t index = 0;
    std::uint64_t count = 1;

    bool is_whole() const { return count == 1; }

    /// Its share of `total` things is from `begin` up to `end`.
    std::uint64_t begin(std::uint64_t total) const { return border(index, total); }
    std::uint64_t end(std::uint64_t total) const { return border(index + 1, total); }

   private:
    std::uint64_t border(std::uint64_t place, std::uint64_t total) const {
      __extension__ using Wide = unsigned __int128;
      return static_cast<std::uint64_t>(Wide{total} * place / count);
    }
  };
}  // namespace sluice
