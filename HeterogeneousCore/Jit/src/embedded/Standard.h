#pragma once

// Stands for each standard header in code that is compiled at run time. NVRTC has none, and the host's would take
// longer to read than all else takes to compile. Of <cmath> it has only what gives the same bits everywhere.

#include "HeterogeneousCore/Kernel/interface/detail/Intrinsics.h"

#ifdef SLUICE_JIT

#define INT32_MAX 2147483647
#define INT64_MAX 9223372036854775807L
#define M_PI 0x1.921fb54442d18p+1

#ifndef SLUICE_DETAIL_HAS_MEMCPY
inline void* memcpy(void* to, void const* from, unsigned long bytes) { return __builtin_memcpy(to, from, bytes); }
#endif

namespace std {
  using int8_t = signed char;
  using int16_t = short;
  using int32_t = int;
  using int64_t = long;
  using uint8_t = unsigned char;
  using uint16_t = unsigned short;
  using uint32_t = unsigned;
  using uint64_t = unsigned long;
  using size_t = decltype(sizeof 0);
  using ptrdiff_t = long;
  enum class byte : unsigned char {};

  template <class T>
  struct type_identity {
    using type = T;
  };
  template <class T>
  using type_identity_t = typename type_identity<T>::type;

  template <bool, class A, class B>
  struct conditional : type_identity<A> {};
  template <class A, class B>
  struct conditional<false, A, B> : type_identity<B> {};
  template <bool First, class A, class B>
  using conditional_t = typename conditional<First, A, B>::type;

  template <class T>
  struct remove_const : type_identity<T> {};
  template <class T>
  struct remove_const<T const> : type_identity<T> {};
  template <class T>
  using remove_const_t = typename remove_const<T>::type;

  template <class T>
  struct remove_cvref : remove_const<T> {};
  template <class T>
  struct remove_cvref<T&> : remove_const<T> {};
  template <class T>
  using remove_cvref_t = typename remove_cvref<T>::type;

  template <class A, class B>
  inline constexpr bool is_same_v = false;
  template <class A>
  inline constexpr bool is_same_v<A, A> = true;
  template <class A, class B>
  concept same_as = is_same_v<A, B>;

  template <class T, class... Choices>
  inline constexpr bool is_one_of = (is_same_v<T const, Choices const> || ...);

  template <class T>
  inline constexpr bool is_floating_point_v = is_one_of<T, float, double>;
  template <class T>
  inline constexpr bool is_unsigned_v = is_one_of<T, bool, uint8_t, uint16_t, uint32_t, uint64_t, unsigned long long>;
  template <class T>
  inline constexpr bool is_signed_v = is_one_of<T, int8_t, int16_t, int32_t, int64_t, long long, float, double>;
  template <class T>
  inline constexpr bool is_arithmetic_v = is_signed_v<T> || is_unsigned_v<T>;
  template <class T>
  inline constexpr bool is_integral_v = is_arithmetic_v<T> && !is_floating_point_v<T>;

  template <class T>
  concept integral = is_integral_v<T>;
  template <class T>
  concept floating_point = is_floating_point_v<T>;

  template <class T>
  using make_unsigned_t = conditional_t<
      sizeof(T) <= 2, conditional_t<sizeof(T) == 1, uint8_t, uint16_t>,
      conditional_t<sizeof(T) == 4, uint32_t,
                    conditional_t<is_one_of<T, long long, unsigned long long>, unsigned long long, uint64_t>>>;

  template <class T>
  struct numeric_limits {
    static constexpr int digits = is_same_v<T, bool> ? 1 : 8 * sizeof(T) - is_signed_v<T>;
    static constexpr T max() { return static_cast<T>(~uint64_t{0} >> (64 - digits)); }
    static constexpr T min() { return static_cast<T>(is_signed_v<T> ? -max() - 1 : 0); }
    static constexpr T lowest() { return min(); }
  };

  template <floating_point T>
  struct numeric_limits<T> {
    static constexpr bool is_short = sizeof(T) == 4;
    static constexpr int digits = is_short ? 24 : 53;
    static constexpr T max() { return static_cast<T>(is_short ? 0x1.fffffep127 : 0x1.fffffffffffffp1023); }
    static constexpr T min() { return static_cast<T>(is_short ? 0x1p-126 : 0x1p-1022); }
    static constexpr T lowest() { return -max(); }
    static constexpr T epsilon() { return static_cast<T>(is_short ? 0x1p-23 : 0x1p-52); }
    static constexpr T infinity() { return of_bits(0x7f800000, 0x7ff0000000000000); }
    static constexpr T quiet_NaN() { return of_bits(0x7fc00000, 0x7ff8000000000000); }

   private:
    static constexpr T of_bits(uint32_t as_float, uint64_t as_double) {
      if constexpr (is_short) {
        return __builtin_bit_cast(T, as_float);
      } else {
        return __builtin_bit_cast(T, as_double);
      }
    }
  };

#define SLUICE_OF_ONE(name)                                                   \
  inline float name(float x) { return SLUICE_DETAIL_EXACT_MATH(name##f)(x); } \
  inline double name(double x) { return SLUICE_DETAIL_EXACT_MATH(name)(x); }
  SLUICE_OF_ONE(ceil)
  SLUICE_OF_ONE(fabs)
  SLUICE_OF_ONE(floor)
  SLUICE_OF_ONE(rint)
  SLUICE_OF_ONE(sqrt)
  SLUICE_OF_ONE(trunc)
#undef SLUICE_OF_ONE

  inline float copysign(float x, float y) { return SLUICE_DETAIL_EXACT_MATH(copysignf)(x, y); }
  inline double copysign(double x, double y) { return SLUICE_DETAIL_EXACT_MATH(copysign)(x, y); }
  inline float fmod(float x, float y) { return SLUICE_DETAIL_FMOD(SLUICE_DETAIL_EXACT_MATH(fmodf))(x, y); }
  inline double fmod(double x, double y) { return SLUICE_DETAIL_FMOD(SLUICE_DETAIL_EXACT_MATH(fmod))(x, y); }

  template <class T>
    requires is_signed_v<T>
  T abs(T x) {
    if constexpr (floating_point<T>) {
      return fabs(x);
    } else {
      return x < 0 ? -x : x;
    }
  }

  constexpr bool isnan(double x) { return x != x; }
  inline bool isinf(double x) { return fabs(x) == numeric_limits<double>::infinity(); }
  inline bool isfinite(double x) { return fabs(x) < numeric_limits<double>::infinity(); }

#ifndef SLUICE_DEVICE_COMPILER
  constexpr int popcount(uint32_t bits) { return __builtin_popcount(bits); }
  constexpr int countr_zero(uint32_t bits) { return bits == 0 ? 32 : __builtin_ctz(bits); }
#endif
}  // namespace std

using std::int16_t, std::int32_t, std::int64_t, std::int8_t, std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

#endif
