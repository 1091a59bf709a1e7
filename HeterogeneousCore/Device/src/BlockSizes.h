#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>

namespace sluice::detail {
  /// The blocks that a device has given out, for a back end whose runtime cannot be asked. Its owner locks it.
  class BlockSizes {
   public:
    void add(void const* data, std::size_t bytes) { sizes_[reinterpret_cast<std::uintptr_t>(data)] = bytes; }
    void remove(void const* data) { sizes_.erase(reinterpret_cast<std::uintptr_t>(data)); }
    std::size_t count() const { return sizes_.size(); }

    /// 0 if no block holds `data`.
    std::size_t bytes_to_end(void const* data) const {
      auto const address = reinterpret_cast<std::uintptr_t>(data);
      auto block = sizes_.upper_bound(address);
      if (block == sizes_.begin()) return 0;
      --block;
      return std::max(block->first + block->second, address) - address;
    }

   private:
    std::map<std::uintptr_t, std::size_t> sizes_;
  };
}  // namespace sluice::detail
