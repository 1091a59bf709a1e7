#pragma once

#include <cstddef>
#include <memory>
#include <new>

namespace sluice::io {
  /// Heap memory that is not zeroed first, aligned for any cell.
  class Bytes {
   public:
    Bytes() = default;
    explicit Bytes(std::size_t size) : memory_(static_cast<char*>(::operator new(size))) {}

    char* data() const { return memory_.get(); }

   private:
    struct Delete {
      void operator()(char* memory) const { ::operator delete(memory); }
    };

    std::unique_ptr<char, Delete> memory_;
  };
}  // namespace sluice::io
