#pragma once

#include <cstddef>
#include <tuple>
#include <utility>

#include "HeterogeneousCore/Kernel/interface/Index.h"

namespace sluice {
  namespace detail {
    template <std::size_t Place, class T>
    struct ValueAt {
      T value;
    };

    template <class Places, class... Types>
    struct ValuesAt;

    template <std::size_t... Places, class... Types>
    struct ValuesAt<std::index_sequence<Places...>, Types...> : ValueAt<Places, Types>... {
      ValuesAt() = default;
      constexpr explicit ValuesAt(std::in_place_t, Types const&... values) : ValueAt<Places, Types>{values}... {}

      /// `f(values...)`.
      template <class F>
      constexpr decltype(auto) apply(F f) const {
        return f(static_cast<ValueAt<Places, Types> const&>(*this).value...);
      }
    };
  }  // namespace detail

  /// A tuple for kernels: unlike `std::tuple` it is trivially copyable. It takes structured bindings and `get<I>`.
  template <class... Types>
  struct Values : detail::ValuesAt<std::index_sequence_for<Types...>, Types...> {
    Values()
      requires(sizeof...(Types) > 0)
    = default;
    constexpr Values(Types const&... values)
        : detail::ValuesAt<std::index_sequence_for<Types...>, Types...>(std::in_place, values...) {}
  };

  template <std::size_t Place, class T>
  constexpr T const& get(detail::ValueAt<Place, T> const& values) {
    return values.value;
  }

  template <std::size_t Place, class T>
  constexpr T& get(detail::ValueAt<Place, T>& values) {
    return values.value;
  }
}  // namespace sluice

template <class... Types>
struct std::tuple_size<sluice::Values<Types...>> : std::integral_constant<std::size_t, sizeof...(Types)> {};

template <std::size_t Place, class... Types>
struct std::tuple_element<Place, sluice::Values<Types...>> {
  using type = std::tuple_element_t<Place, std::tuple<Types...>> const;
};
