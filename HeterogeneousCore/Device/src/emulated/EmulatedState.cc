#include "HeterogeneousCore/Device/src/emulated/EmulatedState.h"

#include <algorithm>
#include <cstring>

#include "HeterogeneousCore/Device/src/BackendImpl.h"
#include "HeterogeneousCore/Kernel/interface/detail/Shuffle.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  void write_poison(void* data, std::size_t bytes) {
    auto* const start = static_cast<std::byte*>(data);
    std::memcpy(start, &emulated::poison, std::min(bytes, sizeof emulated::poison));
    for (std::size_t done = sizeof emulated::poison; done < bytes; done *= 2) {
      std::memcpy(start + done, start, std::min(done, bytes - done));
    }
  }

  void EmulatedState::configure(emulated::Options const& options) {
    std::scoped_lock const lock(mutex_);
    options_ = options;
    fault_.clear();
  }

  void* EmulatedState::allocate(std::size_t bytes, MemoryKind kind) {
    throw_if_faulted();
    std::scoped_lock const lock(mutex_);
    auto const free_bytes = options_.device_bytes - std::min(options_.device_bytes, device_bytes_in_use_);
    if (kind == MemoryKind::device && bytes > free_bytes) {
      throw OutOfMemory("out of device memory: {} bytes were asked for, and {} of {} are in use", bytes,
                        device_bytes_in_use_, options_.device_bytes);
    }
    void* const data = static_cast<std::byte*>(allocate_host(std::max(bytes, bytes + 2 * margin_bytes))) + margin_bytes;
    write_poison(data, bytes);
    blocks_.add(data, bytes);
    if (kind == MemoryKind::device) device_bytes_in_use_ += bytes;
    return data;
  }

  void EmulatedState::deallocate(void* data, std::size_t bytes, MemoryKind kind) noexcept {
    std::scoped_lock const lock(mutex_);
    blocks_.remove(data);
    if (kind == MemoryKind::device) device_bytes_in_use_ -= bytes;
    write_poison(data, bytes);
    deallocate_host(static_cast<std::byte*>(data) - margin_bytes);
  }

  std::size_t EmulatedState::bytes_to_end_of_block(void const* data) const {
    std::scoped_lock const lock(mutex_);
    return blocks_.bytes_to_end(data);
  }

  void EmulatedState::check_range(void const* data, std::size_t bytes) const {
    if (auto const room = bytes_to_end_of_block(data); room > 0 && bytes > room) {
      throw DeviceError("a copy of {} bytes runs {} bytes past the end of its block", bytes, bytes - room);
    }
  }

  std::size_t EmulatedState::live_blocks() const {
    std::scoped_lock const lock(mutex_);
    return blocks_.count();
  }

  std::uint64_t EmulatedState::draw_seed() {
    std::scoped_lock const lock(mutex_);
    return next_random(options_.seed);
  }

  void EmulatedState::count_launch() {
    {
      std::scoped_lock const lock(mutex_);
      auto& left = options_.launches_before_fault;
      if (left && (*left)-- == 0 && fault_.empty()) fault_ = "a launch was set to fail";
    }
    throw_if_faulted();
  }

  void EmulatedState::set_fault(std::string const& cause) {
    std::scoped_lock const lock(mutex_);
    if (fault_.empty()) fault_ = cause;
  }

  bool EmulatedState::faulted() const {
    std::scoped_lock const lock(mutex_);
    return !fault_.empty();
  }

  void EmulatedState::throw_if_faulted() const {
    std::scoped_lock const lock(mutex_);
    if (!fault_.empty()) throw DeviceError("the emulated device has faulted: {}", fault_);
  }
}  // namespace sluice::detail
