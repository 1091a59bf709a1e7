#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "HeterogeneousCore/Launch/interface/detail/Loan.h"

namespace sluice::detail {
  class Recorder;

  /// Carves the memory of a batch's events from one slab, back to back, so that their copies join.
  /// It chains a further slab when that falls short, and asks for the same sizes in later batches, so that they come
  /// from the cache.
  class SLUICE_API Arena {
   public:
    Arena(Recorder& recorder, MemoryKind kind) : recorder_(&recorder), kind_(kind) {}
    ~Arena() { release(); }
    Arena(Arena const&) = delete;
    Arena& operator=(Arena const&) = delete;

    /// `alignment` is a power of two, at most 256.
    void* take(std::size_t bytes, std::size_t alignment) {
      std::uintptr_t const start = (next_ + alignment - 1) & ~(alignment - 1);
      if (start + bytes > end_) [[unlikely]] {
        return take_from_new_slab(bytes);
      }
      next_ = start + bytes;
      return reinterpret_cast<void*>(start);
    }

    /// What was taken, with what was passed over at the ends of slabs.
    std::size_t used_bytes() const { return slab_bytes_ - (end_ - next_); }

    bool holds(void const* address) const;

    /// Keeps all that is taken until `release` from being reused, for as long as any thread holds the result. Null if
    /// the address lies in none of it.
    std::shared_ptr<void> lend(void const* address);

    /// Frees all that was taken, behind the commands recorded so far.
    void release() noexcept;

    /// Makes the next slabs as small as the next batch needs. Call it after `release`.
    void forget_sizes() noexcept { usual_sizes_.clear(); }

   private:
    void* take_from_new_slab(std::size_t bytes);
    std::size_t guess_slab_bytes(std::size_t bytes) const;

    std::uintptr_t next_ = 0;
    std::uintptr_t end_ = 0;
    std::size_t slab_bytes_ = 0;
    Recorder* recorder_;
    MemoryKind kind_;
    std::vector<Slab> slabs_;
    std::shared_ptr<Loan> loan_;
    std::vector<std::size_t> usual_sizes_;
  };
}  // namespace sluice::detail
