#include "plugins/IO/src/files/Bytes.h"

#include <array>
#include <bit>
#include <mutex>
#include <new>

namespace sluice::io {
  namespace {
    /// Released buffers, in a list for each power of two.
    class SpareBuffers {
     public:
      static bool keeps(std::size_t size) { return size >= smallest && size <= largest; }

      static SpareBuffers& instance() {
        // Never destroyed, since a block may outlive any static object.
        static auto* const spares = new SpareBuffers;
        return *spares;
      }

      /// Null if there is none of that size.
      void* take(std::size_t size) {
        std::scoped_lock const lock(mutex_);
        auto*& first = lists_[std::countr_zero(size)];
        auto* const taken = first;
        if (taken == nullptr) return nullptr;
        first = taken->next;
        bytes_ -= size;
        return taken;
      }

      /// False if enough are kept already.
      bool keep(void* memory, std::size_t size) {
        std::scoped_lock const lock(mutex_);
        if (bytes_ + size > most_bytes) return false;
        auto*& first = lists_[std::countr_zero(size)];
        first = new (memory) Link{first};
        bytes_ += size;
        return true;
      }

     private:
      static constexpr std::size_t smallest = std::size_t{16} << 10;
      static constexpr std::size_t largest = std::size_t{4} << 20;
      static constexpr std::size_t most_bytes = std::size_t{128} << 20;

      struct Link {
        Link* next;
      };

      std::mutex mutex_;
      std::array<Link*, std::bit_width(largest)> lists_{};
      std::size_t bytes_ = 0;
    };
  }  // namespace

  Bytes::Bytes(std::size_t size) {
    void* memory = nullptr;
    if (SpareBuffers::keeps(size)) {
      size = std::bit_ceil(size);
      memory = SpareBuffers::instance().take(size);
    }
    memory_ = {static_cast<char*>(memory != nullptr ? memory : ::operator new(size)), Release{size}};
  }

  void Bytes::Release::operator()(char* memory) const {
    if (!SpareBuffers::keeps(size) || !SpareBuffers::instance().keep(memory, size)) ::operator delete(memory);
  }
}  // namespace sluice::io
