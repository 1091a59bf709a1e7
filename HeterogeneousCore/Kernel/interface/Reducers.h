#pragma once

#include <limits>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Kernel/interface/Values.h"

// The ready-made ways in which a reduction combines two values. `identity` is the result for no values at all.

namespace sluice {
  namespace detail {
    template <class T>
    constexpr T top_of() {
      return std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();
    }

    template <class T>
    constexpr T bottom_of() {
      if constexpr (std::numeric_limits<T>::has_infinity) return -std::numeric_limits<T>::infinity();
      return std::numeric_limits<T>::lowest();
    }

    template <class T>
    SLUICE_KERNEL bool is_nan(T const& value) {
      if constexpr (std::floating_point<T>) return std::isnan(value);
      return false;
    }
  }  // namespace detail

  struct Sum {
    template <class T>
    SLUICE_KERNEL static T identity() {
      return T{};
    }

    template <class T>
    SLUICE_KERNEL T operator()(T a, T b) const {
      return a + b;
    }
  };

  /// It passes over NaN.
  struct Min {
    template <class T>
    SLUICE_KERNEL static T identity() {
      return detail::top_of<T>();
    }

    template <class T>
    SLUICE_KERNEL T operator()(T a, T b) const {
      return detail::is_nan(a) ? b : min(a, b);
    }
  };

  /// It passes over NaN.
  struct Max {
    template <class T>
    SLUICE_KERNEL static T identity() {
      return detail::bottom_of<T>();
    }

    template <class T>
    SLUICE_KERNEL T operator()(T a, T b) const {
      return detail::is_nan(a) ? b : max(a, b);
    }
  };

  /// A value and the index at which it was found. The index is -1 if there was no value, or only NaN.
  template <class T>
  struct Located {
    T value;
    Index index;
  };

  namespace detail {
    template <bool Least>
    struct ArgExtreme {
      template <class Result>
      SLUICE_KERNEL static Result identity() {
        using T = decltype(Result::value);
        return {Least ? top_of<T>() : bottom_of<T>(), -1};
      }

      template <class T>
      SLUICE_KERNEL static Located<T> locate(T value, Index index) {
        auto const none = identity<Located<T>>();
        return {is_nan(value) ? none.value : value, is_nan(value) ? none.index : index};
      }

      // Without branches, so that a CPU can use vectors.
      template <class T>
      SLUICE_KERNEL Located<T> operator()(Located<T> a, Located<T> b) const {
        bool const is_earlier = static_cast<unsigned>(b.index) < static_cast<unsigned>(a.index);
        bool const wins = (Least ? b.value < a.value : b.value > a.value) | ((b.value == a.value) & is_earlier);
        return {wins ? b.value : a.value, wins ? b.index : a.index};
      }
    };
  }  // namespace detail

  /// The least value and its index, as a `Located`. Of equal ones the first wins, and NaN is passed over.
  using ArgMin = detail::ArgExtreme<true>;
  /// The same for the greatest.
  using ArgMax = detail::ArgExtreme<false>;

  namespace detail {
    template <class Combine>
    concept Locates = std::is_same_v<Combine, ArgMin> || std::is_same_v<Combine, ArgMax>;

    template <class Combine>
    concept Reducer = Locates<Combine> || std::is_same_v<Combine, Sum> || std::is_same_v<Combine, Min> ||
                      std::is_same_v<Combine, Max>;

    /// What a reduction combines for the value at an index.
    template <class Combine, class T>
    SLUICE_KERNEL auto operand(T const& value, [[maybe_unused]] Index index) {
      if constexpr (Locates<Combine>) {
        return Combine::locate(value, index);
      } else if constexpr (std::is_same_v<Combine, Sum> && std::is_same_v<T, bool>) {
        return Index{value};
      } else {
        return value;
      }
    }

    /// One of several results' share of what a function gave: a member of a tuple, or else all of it.
    template <std::size_t Place, std::size_t Results, class Given>
    SLUICE_KERNEL auto share_for(Given const& given) {
      if constexpr (requires { std::tuple_size<Given>::value; }) {
        static_assert(std::tuple_size<Given>::value == Results, "the function gives one value for each result");
        using std::get;
        return get<Place>(given);
      } else {
        return given;
      }
    }

    /// Combines tuples member by member.
    struct CombineEach {
      template <class... Types, class... Combines>
      SLUICE_KERNEL Values<Types...> operator()(Values<Types...> const& a, Values<Types...> const& b,
                                                Combines const&... combines) const {
        return each(a, b, std::index_sequence_for<Types...>(), combines...);
      }

      template <class Tuple, std::size_t... Places, class... Combines>
      SLUICE_KERNEL static Tuple each(Tuple const& a, Tuple const& b, std::index_sequence<Places...>,
                                      Combines const&... combines) {
        return Tuple(combines(get<Places>(a), get<Places>(b))...);
      }
    };
  }  // namespace detail
}  // namespace sluice
