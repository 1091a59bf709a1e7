#pragma once

#include <arrow/buffer.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

#include "plugins/IO/src/arrow/Checked.h"
#include "plugins/IO/src/arrow/MemoryPool.h"

// Numbers as ROOT files hold them: big-endian in a TTree, and little-endian in an RNTuple.

namespace sluice::io::root {
  static_assert(std::endian::native == std::endian::little);

  using Bytes = std::span<std::uint8_t const>;
  using Buffer = std::shared_ptr<arrow::Buffer>;

  inline Buffer allocate(std::int64_t bytes) { return checked(arrow::AllocateBuffer(bytes, memory_pool())); }

  template <class T>
  T load(std::uint8_t const* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }

  template <class T>
  T swapped(T value) {
    if constexpr (sizeof(T) == 2) return static_cast<T>(__builtin_bswap16(value));
    if constexpr (sizeof(T) == 4) return static_cast<T>(__builtin_bswap32(value));
    if constexpr (sizeof(T) == 8) return static_cast<T>(__builtin_bswap64(value));
    return value;
  }

  template <class T>
  T load_big(std::uint8_t const* from) {
    return swapped(load<T>(from));
  }

  /// Returns the place after the number.
  template <class T>
  std::uint8_t* store_big(std::uint8_t* to, T value) {
    value = swapped(value);
    std::memcpy(to, &value, sizeof value);
    return to + sizeof value;
  }

  /// Calls `action` with a zero of the unsigned type that has this many bytes.
  template <class Action>
  void with_width(std::int64_t bytes, Action action) {
    if (bytes == 1) return action(std::uint8_t{});
    if (bytes == 2) return action(std::uint16_t{});
    if (bytes == 4) return action(std::uint32_t{});
    action(std::uint64_t{});
  }

#ifdef __x86_64__
  template <class Loop>
  [[gnu::target("avx2"), gnu::flatten]] void run_with_avx2(Loop loop) {
    loop();
  }
#endif

  /// Runs a loop with the widest vectors that it gains from. x86's oldest ones cannot even swap bytes.
  template <class Loop>
  void vectorised(Loop loop) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) return run_with_avx2(loop);
#endif
    loop();
  }

  /// Copies numbers into the other byte order. The two places may be the same.
  inline void copy_swapped(std::uint8_t const* from, std::int64_t count, std::int64_t width, std::uint8_t* to) {
    with_width(width, [=]<class T>(T) {
      vectorised([=] {
        for (std::int64_t i = 0; i < count; ++i) store_big(to + i * sizeof(T), load<T>(from + i * sizeof(T)));
      });
    });
  }
}  // namespace sluice::io::root
