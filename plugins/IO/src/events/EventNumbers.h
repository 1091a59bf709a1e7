#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace sluice::io {
  /// The event numbers seen in a file. Regular numbering takes constant memory, however long the file is.
  class EventNumbers {
   public:
    /// False if `number` is already there.
    bool insert(std::uint64_t number);

    /// How many entries hold the numbers.
    std::size_t entries() const { return rising_.size() + stragglers_.size(); }

   private:
    struct Progression {
      std::uint64_t first;
      std::uint64_t last;
      std::uint64_t step;
    };

    void append(std::uint64_t number);
    bool is_in_rising(std::uint64_t number) const;
    bool insert_straggler(std::uint64_t number);

    std::vector<Progression> rising_;                    ///< Numbers that were the highest so far.
    std::map<std::uint64_t, std::uint64_t> stragglers_;  ///< The others, as intervals from first to last.
  };
}  // namespace sluice::io
