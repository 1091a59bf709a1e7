#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Orders.h"
#include "HeterogeneousCore/Kernel/interface/View.h"
#include "HeterogeneousCore/Kernel/interface/detail/TeamSort.h"
#include "HeterogeneousCore/Kernel/interface/detail/TeamThreads.h"

namespace sluice {
  namespace detail {
    struct NoShared {};

    template <class F>
    using ValueOf = std::remove_cvref_t<std::invoke_result_t<F&, Index>>;

    /// How a team holds its shared memory.
    template <class Shared>
    using SharedHandle =
        std::conditional_t<std::is_unbounded_array_v<Shared>, View<std::remove_extent_t<Shared>>, Shared*>;
  }  // namespace detail

  /// Workers that share one `Shared` object and run a series of phases, with a barrier around each. For `Team<T[]>`
  /// they share an array, whose length the launch gives.
  ///
  /// Code between phases may read memory and compute, but only a phase may write. A phase passes its results on
  /// through memory or as its value, never through a captured local variable: on a GPU every worker has its own copy of
  /// those.
  template <class Shared = detail::NoShared>
  class Team {
   public:
    /// `shuffle` is null, or the random state from which the emulated back end orders each phase.
    constexpr Team(Index index, detail::SharedHandle<Shared> shared, std::uint64_t* shuffle,
                   unsigned threads = detail::block_threads)
        : index_(index), threads_(threads), shared_(shared), shuffle_(shuffle) {}

    /// Which of the launch's teams this is.
    SLUICE_KERNEL Index index() const { return index_; }

    /// A reference to the object, or a `View` of the array. It is uninitialised when the kernel starts.
    SLUICE_KERNEL decltype(auto) shared() const {
      if constexpr (std::is_unbounded_array_v<Shared>) {
        return detail::SharedHandle<Shared>(shared_);
      } else {
        return *shared_;
      }
    }

    /// A phase that calls `f(i)` for each `i` below `count`, in any order.
    template <class F>
    SLUICE_KERNEL void for_each(Index count, F f) const {
      if (count <= 0) return;
#ifdef SLUICE_DEVICE_PASS
      threads().synchronize();
      for (unsigned i = threads().rank(); i < static_cast<unsigned>(count); i += threads_) {
        f(static_cast<Index>(i));
      }
      threads().synchronize();
#else
      detail::HostPhase const phase(count);
      detail::in_any_order(count, shuffle_, [&](Index i) { phase.call(f, i); });
#endif
    }

    /// A phase that calls `f()` once.
    template <class F>
    SLUICE_KERNEL void once(F f) const {
      for_each(1, [&](Index) { f(); });
    }

    /// A phase that returns `initial` combined with each `value(i)` for `i` below `count`. `combine` is associative
    /// and commutative. The order depends on `count` alone, so floats have the same bits everywhere.
    template <class Value, class T, class Combine>
      requires(!detail::Reducer<T>)
    SLUICE_KERNEL T reduce(Index count, Value value, T initial, Combine combine) const {
      static_assert(!std::is_integral_v<T> || !std::is_floating_point_v<detail::ValueOf<Value>>,
                    "a reduction's values would lose their fraction in the type of its initial value");
      if (count <= 0) return initial;
      return combine(initial, fold(count, value, initial, combine));
    }

    /// The same with `Sum`, `Min`, `Max`, `ArgMin` or `ArgMax`.
    template <class Value, detail::Reducer Combine>
    SLUICE_KERNEL auto reduce(Index count, Value value, Combine combine) const {
      auto const operand = [&](Index i) { return detail::operand<Combine>(value(i), i); };
      return reduce(count, operand, Combine::template identity<detail::ValueOf<decltype(operand)>>(), combine);
    }

    /// The same with several of those at once, which gives `Values`. `value(i)` gives a tuple, or one value for all.
    template <class Value, detail::Reducer... Combines>
      requires(sizeof...(Combines) > 1)
    SLUICE_KERNEL auto reduce(Index count, Value value, Combines...) const {
      return reduce_each<Combines...>(count, value, std::index_sequence_for<Combines...>());
    }

    /// A phase that returns the sum of `value(i)` for `i` below `count`.
    template <class Value, class T = detail::ValueOf<Value>>
    SLUICE_KERNEL auto sum(Index count, Value value) const {
      if constexpr (std::integral<T>) {
        using Total = std::conditional_t<std::is_same_v<T, bool>, Index, T>;
        Total total = 0;
        if (count <= 0) return total;
#ifdef SLUICE_DEVICE_PASS
        for_each(count, [&](Index i) { total += value(i); });
        threads().prefix(total, total);
#else
        detail::HostPhase const phase(count);
        detail::in_any_order(count, shuffle_, [&](Index i) { total += phase.call(value, i); });
#endif
        return total;
      } else {
        return reduce(count, value, Sum());
      }
    }

    /// A phase that returns whether any `test(i)` holds. It calls them all.
    template <class Test>
    SLUICE_KERNEL bool any(Index count, Test test) const {
      return sum(count, [&](Index i) { return static_cast<bool>(test(i)); }) > 0;
    }

    /// The same for whether all hold.
    template <class Test>
    SLUICE_KERNEL bool all(Index count, Test test) const {
      return !any(count, [&](Index i) { return !test(i); });
    }

    /// A phase that calls `store(i, before)` with the sum of the integers `value(j)` for `j` below `i`, and returns
    /// the sum of all. `value(i)` is read before `store(i, ...)` runs, so the scan may be in place.
    template <class Value, class Store, std::integral T = std::invoke_result_t<Value, Index>>
    SLUICE_KERNEL T exclusive_scan(Index count, Value value, Store store) const {
      T total = 0;
      if (count <= 0) return total;
#ifdef SLUICE_DEVICE_PASS
      constexpr unsigned run = 4;
      auto const end = static_cast<unsigned>(count);
      threads().synchronize();
      for (unsigned tile = 0; tile < end; tile += run * threads_) {
        unsigned const first = tile + run * threads().rank();
        T values[run];
        T run_sum = 0;
        for (unsigned k = 0; k < run; ++k) {
          values[k] = first + k < end ? value(static_cast<Index>(first + k)) : T{0};
          run_sum += values[k];
        }
        T tile_sum;
        T before = total + threads().prefix(run_sum, tile_sum);
        for (unsigned k = 0; k < run; ++k) {
          if (first + k < end) store(static_cast<Index>(first + k), before);
          before += values[k];
        }
        total += tile_sum;
      }
      threads().synchronize();
#else
      detail::HostPhase const phase(count);
      for (Index i = 0; i < count; ++i) {
        T const next = phase.call(value, i);
        phase.call(store, i, total);
        total += next;
      }
#endif
      return total;
    }

    /// Phases that sort the first `count` of `values`, a pointer or a view; equal ones keep their order. `spare` is
    /// other memory for as many, which is overwritten.
    template <class Array, class Spare, class Compare = Less>
    SLUICE_KERNEL void sort(Index count, Array&& values, Spare&& spare, Compare less = {}) const {
#if !defined(SLUICE_DEVICE_PASS) && !defined(SLUICE_WATCHED)
      if (!shuffle_) return detail::sort_serially(count, values, spare, less);
#endif
      detail::sort_in_phases(*this, count, values, spare, less);
    }

    /// For the algorithms: `reduce` of at least one value, without an initial one. `any` only gives the type.
    template <class Value, class T, class Combine>
    SLUICE_KERNEL T fold(Index count, Value value, [[maybe_unused]] T const& any, Combine const& combine) const {
#ifdef SLUICE_DEVICE_PASS
      return threads().reduce(count, value, combine, any);
#else
      return detail::reduce_on_host<T>(count, value, combine, shuffle_);
#endif
    }

   private:
#ifdef SLUICE_DEVICE_PASS
    SLUICE_DETAIL_DEVICE detail::TeamThreads<detail::Gpu> threads() const { return {threads_}; }
#endif

    template <class... Combines, class Value, std::size_t... Places>
    SLUICE_KERNEL auto reduce_each(Index count, Value& value, std::index_sequence<Places...>) const {
      auto const operands = [&](Index i) {
        auto const given = value(i);
        return Values<decltype(detail::operand<Combines>(detail::share_for<Places, sizeof...(Places)>(given), i))...>(
            detail::operand<Combines>(detail::share_for<Places, sizeof...(Places)>(given), i)...);
      };
      using Tuple = detail::ValueOf<decltype(operands)>;
      return reduce(count, operands,
                    Tuple(Combines::template identity<std::remove_const_t<std::tuple_element_t<Places, Tuple>>>()...),
                    [](Tuple const& a, Tuple const& b) { return detail::CombineEach()(a, b, Combines()...); });
    }

    Index index_;
    unsigned threads_;
    detail::SharedHandle<Shared> shared_;
    std::uint64_t* shuffle_;
  };
}  // namespace sluice
