// What watched code calls. The compiler adds calls that are meant for the runtimes of its sanitizers, and the linker's
// --wrap sends those here instead. cmake/SluiceWatch.cmake lists them.

#include <cxxabi.h>
#include <fmt/format.h>
#include <pthread.h>

#include <cmath>
#include <cstdlib>
#include <cstring>

#include "HeterogeneousCore/Launch/interface/detail/KernelRow.h"
#include "HeterogeneousCore/Launch/src/watch/Watcher.h"

#define SLUICE_CALLER __builtin_return_address(0)

namespace sluice::detail {
  namespace {
    using Access = Watcher::Access;

    Watcher* in_kernel() { return Watcher::active && Watcher::active->is_in_kernel() ? Watcher::active : nullptr; }

    [[gnu::always_inline]] inline void note(void const volatile* address, std::size_t bytes, Access access,
                                            void const* code) {
      if (auto* const watcher = Watcher::active)
        watcher->access(reinterpret_cast<std::uintptr_t>(address), bytes, access, code);
    }

    /// The compiler takes such an access for aligned, and a GPU faults if it is not.
    template <std::size_t Bytes>
    [[gnu::always_inline]] inline void note_aligned(void const volatile* address, Access access, void const* code) {
      static constexpr auto alignment = min<std::size_t>(Bytes, 8);
      if (reinterpret_cast<std::uintptr_t>(address) % alignment != 0 && in_kernel()) [[unlikely]] {
        Watcher::active->report(Finding::Kind::bounds, code, [] {
          return fmt::format("an access of {} bytes is not aligned to {}, which faults on a GPU", Bytes, alignment);
        });
      }
      note(address, Bytes, access, code);
    }

    void note_bits(void const* code, std::function<std::string()> const& describe) {
      if (auto* const watcher = in_kernel()) watcher->report(Finding::Kind::bits, code, describe);
    }

    void note_inexact(char const* function, void const* code) {
      note_bits(code, [=] {
        return fmt::format("it calls the C library's `{}`, which rounds otherwise on a GPU; use a `sluice::` function",
                           function);
      });
    }

    void note_overflow(void const* code) {
      note_bits(code, [] { return "a signed integer overflows, after which each compiler may do as it likes"; });
    }

    void note_ordered_atomic(void const* code) {
      if (auto* const watcher = in_kernel()) watcher->suspect(code, Suspect::other_atomic);
    }

    void count_initialiser(int change) {
      if (Watcher::active) Watcher::active->static_initialisers += change;
    }
  }  // namespace

  void watch::begin_item(Index item) noexcept {
    if (auto* const watcher = in_kernel()) watcher->begin_item(item);
  }

  void watch::begin_phase(Index elements) noexcept {
    if (auto* const watcher = in_kernel()) watcher->begin_phase(elements, SLUICE_CALLER);
  }

  void watch::end_phase() noexcept {
    if (auto* const watcher = in_kernel()) watcher->end_phase();
  }

  void watch::enter_element(Index element, void const* frame) noexcept {
    if (auto* const watcher = in_kernel()) watcher->enter_element(element, frame);
  }

  void watch::leave_element() noexcept {
    if (auto* const watcher = in_kernel()) watcher->leave_element();
  }

  void* watch::shared_memory(std::size_t bytes) {
    struct alignas(256) Memory {
      std::byte before[Watcher::most_missed_bytes];
      std::byte shared[most_shared_bytes + Watcher::most_missed_bytes];
    };
    thread_local auto const memory = std::make_unique<Memory>();
    if (auto* const watcher = in_kernel()) watcher->begin_shared_memory(memory->shared, bytes);
    return memory->shared;
  }

  void watch::out_of_bounds(Index index, Index size) {
    if (auto* const watcher = in_kernel()) watcher->stop_at_index(index, size, SLUICE_CALLER);
    throw_out_of_bounds(index, size);
  }

  // Its callers are told that it is `const`, which it is as far as they can see.
  std::uint64_t watch::use_of_atomic(std::uint64_t before) noexcept {
    if (auto* const watcher = in_kernel()) watcher->suspect(SLUICE_CALLER, Suspect::used_atomic);
    return before;
  }

  void watch::unqualified_call(char const* function) noexcept {
    note_bits(SLUICE_CALLER, [=] {
      return fmt::format("an unqualified `{0}` converts its argument under g++, and not under nvcc; write `std::{0}`",
                         function);
    });
  }
}  // namespace sluice::detail

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming, cert-dcl*)
namespace sluice::detail {
#define SLUICE_HOOK(Result, name) extern "C" SLUICE_API Result __wrap_##name

  SLUICE_HOOK(void, __tsan_init)() {}
  SLUICE_HOOK(void, __tsan_vptr_update)(void**, void*) {}
  SLUICE_HOOK(void, __tsan_atomic_thread_fence)(int) { __sync_synchronize(); }
  SLUICE_HOOK(void, __tsan_atomic_signal_fence)(int) {}
  SLUICE_HOOK(void, __tsan_read_range)(void* address, std::size_t bytes) {
    note(address, bytes, Access::read, SLUICE_CALLER);
  }
  SLUICE_HOOK(void, __tsan_write_range)(void* address, std::size_t bytes) {
    note(address, bytes, Access::write, SLUICE_CALLER);
  }

#define SLUICE_PLAIN_HOOKS(bytes)                                                                                     \
  SLUICE_HOOK(void, __tsan_read##bytes)(void* address) { note_aligned<bytes>(address, Access::read, SLUICE_CALLER); } \
  SLUICE_HOOK(void, __tsan_write##bytes)(void* address) { note_aligned<bytes>(address, Access::write, SLUICE_CALLER); }

  SLUICE_PLAIN_HOOKS(1)
  SLUICE_PLAIN_HOOKS(2)
  SLUICE_PLAIN_HOOKS(4)
  SLUICE_PLAIN_HOOKS(8)
  SLUICE_PLAIN_HOOKS(16)

  // These stand in for the atomics, which host code needs to be real.
#define SLUICE_UPDATE_HOOK(T, bits, name, builtin)                         \
  SLUICE_HOOK(T, __tsan_atomic##bits##_##name)(T * target, T value, int) { \
    note_aligned<sizeof(T)>(target, Access::atomic_update, SLUICE_CALLER); \
    return builtin(target, value, __ATOMIC_SEQ_CST);                       \
  }

#define SLUICE_EXCHANGE_HOOK(T, bits, name)                                                                 \
  SLUICE_HOOK(bool, __tsan_atomic##bits##_##name)(T * target, T * expected, T value, int, int) {            \
    note_aligned<sizeof(T)>(target, Access::atomic_update, SLUICE_CALLER);                                  \
    note_ordered_atomic(SLUICE_CALLER);                                                                     \
    return __atomic_compare_exchange_n(target, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
  }

#define SLUICE_ATOMIC_HOOKS(T, bits)                                         \
  SLUICE_HOOK(T, __tsan_atomic##bits##_load)(T const* source, int) {         \
    note_aligned<sizeof(T)>(source, Access::atomic_load, SLUICE_CALLER);     \
    return __atomic_load_n(source, __ATOMIC_SEQ_CST);                        \
  }                                                                          \
  SLUICE_HOOK(void, __tsan_atomic##bits##_store)(T * target, T value, int) { \
    note_aligned<sizeof(T)>(target, Access::atomic_store, SLUICE_CALLER);    \
    note_ordered_atomic(SLUICE_CALLER);                                      \
    __atomic_store_n(target, value, __ATOMIC_SEQ_CST);                       \
  }                                                                          \
  SLUICE_UPDATE_HOOK(T, bits, exchange, __atomic_exchange_n)                 \
  SLUICE_UPDATE_HOOK(T, bits, fetch_add, __atomic_fetch_add)                 \
  SLUICE_UPDATE_HOOK(T, bits, fetch_sub, __atomic_fetch_sub)                 \
  SLUICE_UPDATE_HOOK(T, bits, fetch_and, __atomic_fetch_and)                 \
  SLUICE_UPDATE_HOOK(T, bits, fetch_or, __atomic_fetch_or)                   \
  SLUICE_UPDATE_HOOK(T, bits, fetch_xor, __atomic_fetch_xor)                 \
  SLUICE_UPDATE_HOOK(T, bits, fetch_nand, __atomic_fetch_nand)               \
  SLUICE_EXCHANGE_HOOK(T, bits, compare_exchange_strong)                     \
  SLUICE_EXCHANGE_HOOK(T, bits, compare_exchange_weak)

  SLUICE_ATOMIC_HOOKS(std::uint8_t, 8)
  SLUICE_ATOMIC_HOOKS(std::uint16_t, 16)
  SLUICE_ATOMIC_HOOKS(std::uint32_t, 32)
  SLUICE_ATOMIC_HOOKS(std::uint64_t, 64)

#define SLUICE_COPY_HOOK(name)                                              \
  SLUICE_HOOK(void*, name)(void* to, void const* from, std::size_t bytes) { \
    note(from, bytes, Access::read, SLUICE_CALLER);                         \
    note(to, bytes, Access::write, SLUICE_CALLER);                          \
    return std::memmove(to, from, bytes);                                   \
  }

  SLUICE_COPY_HOOK(memcpy)
  SLUICE_COPY_HOOK(memmove)

  SLUICE_HOOK(void*, memset)(void* to, int value, std::size_t bytes) {
    note(to, bytes, Access::write, SLUICE_CALLER);
    return std::memset(to, value, bytes);
  }

  SLUICE_HOOK(int, __cxa_guard_acquire)(__cxxabiv1::__guard* guard) {
    int const must_initialise = __cxxabiv1::__cxa_guard_acquire(guard);
    count_initialiser(must_initialise);
    return must_initialise;
  }

  SLUICE_HOOK(void, __cxa_guard_release)(__cxxabiv1::__guard* guard) {
    count_initialiser(-1);
    __cxxabiv1::__cxa_guard_release(guard);
  }

  SLUICE_HOOK(void, __cxa_guard_abort)(__cxxabiv1::__guard* guard) {
    count_initialiser(-1);
    __cxxabiv1::__cxa_guard_abort(guard);
  }

  SLUICE_HOOK(int, pthread_once)(pthread_once_t* control, void (*initialise)()) {
    Watcher::Scope const unwatched(nullptr, 0);
    return ::pthread_once(control, initialise);
  }

  SLUICE_HOOK(void, __ubsan_handle_float_cast_overflow)(void*, void*) {
    note_bits(SLUICE_CALLER, [] {
      return "it converts NaN, or a number out of range, to an integer, which a GPU does otherwise; use "
             "`saturating_cast`";
    });
  }

  SLUICE_HOOK(void, __ubsan_handle_shift_out_of_bounds)(void*, void*, void*) {
    note_bits(SLUICE_CALLER, [] {
      return "it shifts by a negative count, or by the type's width or more, which a GPU does otherwise";
    });
  }

  SLUICE_HOOK(void, __ubsan_handle_divrem_overflow)(void*, void*, void*) {
    if (auto* const watcher = in_kernel()) watcher->stop_at_division(SLUICE_CALLER);
  }

  SLUICE_HOOK(void, __ubsan_handle_out_of_bounds)(void*, std::uintptr_t index) {
    if (auto* const watcher = in_kernel())
      watcher->stop_at_index(static_cast<Index>(index), std::nullopt, SLUICE_CALLER);
  }

#define SLUICE_OVERFLOW_HOOK(name) \
  SLUICE_HOOK(void, __ubsan_handle_##name##_overflow)() { note_overflow(SLUICE_CALLER); }

  SLUICE_OVERFLOW_HOOK(add)
  SLUICE_OVERFLOW_HOOK(sub)
  SLUICE_OVERFLOW_HOOK(mul)
  SLUICE_OVERFLOW_HOOK(negate)

  // This is std::__glibcxx_assert_fail, by which std::array and std::span refuse an index.
  SLUICE_HOOK(void, _ZSt21__glibcxx_assert_failPKciS0_S0_)(char const* file, int line, char const* function,
                                                           char const* condition) {
    if (auto* const watcher = in_kernel()) watcher->stop_at_assertion(condition, SLUICE_CALLER);
    fmt::print(stderr, "{}:{}: {}: the condition `{}` does not hold\n", file, line, function, condition);
    std::abort();
  }

#define SLUICE_UNARY_HOOK(T, name, shown) \
  SLUICE_HOOK(T, name)(T x) { return note_inexact(shown, SLUICE_CALLER), ::name(x); }
#define SLUICE_BINARY_HOOK(T, name, shown) \
  SLUICE_HOOK(T, name)(T x, T y) { return note_inexact(shown, SLUICE_CALLER), ::name(x, y); }
#define SLUICE_FOR_EACH_TYPE(HOOK, name) \
  HOOK(float, name##f, #name) HOOK(double, name, #name) HOOK(long double, name##l, #name)
#define SLUICE_UNARY_HOOKS(name) SLUICE_FOR_EACH_TYPE(SLUICE_UNARY_HOOK, name)
#define SLUICE_BINARY_HOOKS(name) SLUICE_FOR_EACH_TYPE(SLUICE_BINARY_HOOK, name)

#include "WatchedFunctions.h"

  SLUICE_HOOK(void, sincos)(double x, double* sine, double* cosine) {
    note_inexact("sin", SLUICE_CALLER);
    ::sincos(x, sine, cosine);
  }

  SLUICE_HOOK(void, sincosf)(float x, float* sine, float* cosine) {
    note_inexact("sin", SLUICE_CALLER);
    ::sincosf(x, sine, cosine);
  }
}  // namespace sluice::detail
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming, cert-dcl*)
