#include "HeterogeneousCore/Memory/interface/LimitingAdaptor.h"

#include "HeterogeneousCore/Memory/src/Blocks.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  void* LimitingAdaptor::do_allocate(std::size_t bytes, Stream const& stream) {
    auto const counted = detail::round_up(bytes);
    for (auto live = live_bytes_.load(); true;) {
      if (counted > limit_bytes_ - live) {
        throw OutOfMemory("out of {} memory: {} bytes were asked for, {} are in use, and the limit is {}",
                          name_of(kind()), bytes, live, limit_bytes_);
      }
      if (live_bytes_.compare_exchange_weak(live, live + counted)) break;
    }
    try {
      return upstream().allocate(bytes, stream);
    } catch (...) {
      live_bytes_ -= counted;
      throw;
    }
  }

  void LimitingAdaptor::do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
    upstream().deallocate(data, bytes, stream);
    live_bytes_ -= detail::round_up(bytes);
  }
}  // namespace sluice
