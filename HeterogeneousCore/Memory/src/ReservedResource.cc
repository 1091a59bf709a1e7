#include "HeterogeneousCore/Memory/interface/ReservedResource.h"

#include <algorithm>

#include "HeterogeneousCore/Device/interface/DeviceImpl.h"
#include "HeterogeneousCore/Device/interface/Emulated.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    std::size_t round_down(std::size_t bytes) { return bytes / block_alignment * block_alignment; }
  }  // namespace

  ReservedResource::ReservedResource(Device device, MemoryKind kind, std::size_t bytes)
      : MemoryResource(device, kind), backend_(device, kind), reserved_bytes_(round_down(bytes)) {
    if (reserved_bytes_ == 0) return;
    try {
      reserve_ = static_cast<std::byte*>(device.impl().allocate(reserved_bytes_, kind));
    } catch (OutOfMemory const& error) {
      throw OutOfMemory("cannot reserve {} bytes of {} memory for {} device {}: {}", bytes,
                        kind == MemoryKind::device ? "device" : "pinned", name_of(device.backend()), device.index(),
                        error.what());
    }
    gaps_.emplace(reserve_, reserved_bytes_);
  }

  ReservedResource::~ReservedResource() {
    if (reserve_) device().impl().deallocate(reserve_, reserved_bytes_, kind());
  }

  void* ReservedResource::take(std::size_t bytes) {
    std::scoped_lock const lock(mutex_);
    auto const gap = std::ranges::find_if(gaps_, [&](auto const& range) { return range.second >= bytes; });
    if (gap == gaps_.end()) return nullptr;
    auto const taken = round_down(bytes + block_alignment - 1);
    auto* const data = gap->first;
    if (gap->second > taken) gaps_.emplace(data + taken, gap->second - taken);
    gap->second = taken;
    live_.insert(gaps_.extract(gap));
    return data;
  }

  void* ReservedResource::do_allocate(std::size_t bytes, Stream const& stream) {
    void* const data = take(bytes);
    return data ? data : backend_.allocate(bytes, stream);
  }

  void ReservedResource::join_with_next(Ranges::iterator gap) {
    auto const next = std::next(gap);
    if (next == gaps_.end() || gap->first + gap->second != next->first) return;
    gap->second += next->second;
    gaps_.erase(next);
  }

  void ReservedResource::do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
    auto* const start = static_cast<std::byte*>(data);
    if (std::less{}(start, reserve_) || !std::less{}(start, reserve_ + reserved_bytes_)) {
      backend_.deallocate(data, bytes, stream);
      return;
    }
    stream.drain();
    if (device().backend() == Backend::emulated) write_poison(data, bytes);
    std::scoped_lock const lock(mutex_);
    auto const gap = gaps_.insert(live_.extract(start)).position;
    join_with_next(gap);
    if (gap != gaps_.begin()) join_with_next(std::prev(gap));
  }
}  // namespace sluice::detail
