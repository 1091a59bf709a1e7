#pragma once

#include <cstdint>
#include <cub/device/device_radix_sort.cuh>
#include <cub/version.cuh>

// CUB orders NaNs by their bits, and has no public way to call unequal keys equal. So this key type uses the hook
// through which CUB equates -0 and 0, in the versions that are known to have it.
#define SLUICE_HAS_CUB_FLOAT_KEY (CUB_VERSION / 100 == 3000)

#if SLUICE_HAS_CUB_FLOAT_KEY
namespace sluice::detail {
  /// The bits of a float, which CUB's rising sort orders as `Less` or `Greater` does.
  template <bool Falling>
  struct CubFloatKey {
    static constexpr std::uint32_t sign = 0x80000000;
    static constexpr std::uint32_t last = ~sign;  ///< The one NaN that a GPU's float arithmetic gives.

    /// As `ordered_bits`, in three instructions: adding 0 turns -0 into 0, and each NaN into `last`.
    __device__ static std::uint32_t rank(std::uint32_t key) {
      auto const same = __float_as_int(__fadd_rn(Falling ? -__uint_as_float(key) : __uint_as_float(key), 0.0F));
      return same ^ (same >> 31 | sign);
    }

    std::uint32_t bits;
  };
}  // namespace sluice::detail

CUB_NAMESPACE_BEGIN
template <bool Falling>
struct NumericTraits<sluice::detail::CubFloatKey<Falling>> : NumericTraits<std::uint32_t> {
  /// CUB pads with this key, and needs all its digits to be the greatest.
  static constexpr std::uint32_t MAX_KEY = sluice::detail::CubFloatKey<Falling>::last;
};

template <bool Falling>
struct BaseDigitExtractor<sluice::detail::CubFloatKey<Falling>, false> {
  using UnsignedBits = std::uint32_t;
  __device__ static std::uint32_t ProcessFloatMinusZero(std::uint32_t key) {
    return sluice::detail::CubFloatKey<Falling>::rank(key);
  }
};

/// With the tuning for other keys, the kernel takes so many registers that a third fewer blocks fit.
template <bool Falling, class Offset>
struct detail::radix::policy_hub<sluice::detail::CubFloatKey<Falling>, NullType, Offset>
    : policy_hub<float, NullType, Offset> {};
CUB_NAMESPACE_END
#endif
