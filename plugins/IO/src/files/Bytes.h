#pragma once

#include <cstddef>
#include <memory>

#include "plugins/IO/src/files/HostPool.h"

namespace sluice::io {
  /// Pooled memory that is not zeroed first, aligned for any cell.
  class Bytes {
   public:
    Bytes() = default;
    explicit Bytes(std::size_t size) : memory_(static_cast<char*>(allocate_pooled(size)), Release{size}) {}

    char* data() const { return memory_.get(); }

   private:
    struct Release {
      std::size_t size;
      void operator()(char* memory) const { free_pooled(memory, size); }
    };

    std::unique_ptr<char, Release> memory_;
  };
}  // namespace sluice::io
