#pragma once

// Every .cu file of a HIP build starts with this. Before version 22, clang takes the standard library's deduction
// guides for host functions, and so refuses `std::tuple(a, b)` in a kernel.

#if __clang_major__ < 22
#include <array>
#include <optional>
#include <tuple>
#include <utility>

namespace std {
  template <class T, class... Others>
  __device__ array(T, Others...) -> array<T, 1 + sizeof...(Others)>;
  template <class T>
  __device__ optional(T) -> optional<T>;
  template <class First, class Second>
  __device__ pair(First, Second) -> pair<First, Second>;
  template <class... Types>
  __device__ tuple(Types...) -> tuple<Types...>;
}  // namespace std
#endif
