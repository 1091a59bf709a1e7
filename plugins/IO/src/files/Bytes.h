#pragma once

#include <cstddef>
#include <memory>

namespace sluice::io {
  /// Heap memory that is not zeroed first, aligned for any cell. Buffers of a block's size are used again, since
  /// faulting in fresh pages can take longer than parsing what goes into them.
  class Bytes {
   public:
    Bytes() = default;
    explicit Bytes(std::size_t size);

    char* data() const { return memory_.get(); }

   private:
    struct Release {
      std::size_t size;
      void operator()(char* memory) const;
    };

    std::unique_ptr<char, Release> memory_;
  };
}  // namespace sluice::io
