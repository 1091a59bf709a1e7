#pragma once

#include "HeterogeneousCore/Kernel/interface/Reducers.h"
#include "HeterogeneousCore/Launch/interface/detail/AlgorithmSupport.h"

namespace sluice {
  namespace detail {
    inline constexpr Index reduce_chunk = 4096;

    struct StoreOne {
      template <class T>
      SLUICE_KERNEL void operator()(T const& value, View<T> const& result) const {
        result[0] = value;
      }
    };

    /// Folds each chunk of a level to one value. Nothing is padded, so a level above the size's last changes nothing.
    /// The last level has no `partial`.
    template <class T, class Read, class Combine, class Store>
    SLUICE_KERNEL void reduce_level(Team<> team, Extent whole, int level, Read read, Combine combine, T initial,
                                    View<T> partial, Store store) {
      Index size = resolve(whole);
      for (int below = 0; below < level; ++below) size = divide_up(size, reduce_chunk);
      Index const first = team.index() * reduce_chunk;
      Index const count = min(reduce_chunk, size - first);
      bool const is_last = partial.capacity() == 0;
      if (count <= 0) {
        if (is_last) team.once([&] { store(initial); });
        return;
      }
      T const folded = team.fold(count, [&](Index i) { return read(first + i); }, initial, combine);
      team.once([&] {
        if (is_last) return store(T(combine(initial, folded)));
        partial[team.index()] = folded;
      });
    }

    /// Gives `store` the tree over `read(i)`.
    template <bool WithDeviceCode, class Read, class T, class Combine, class Store>
    void reduce(Launcher& launcher, Extent size, Read const& read, T const& initial, Combine const& combine,
                Store const& store) {
      launcher.with_scratch([&] {
        size = report_overflow(launcher, size);
        Capacity values = capacity_of(size);
        DeviceSpan<T> partial;
        int level = 0;
        auto const fold = [&]<class From>(From const& from) {
          values = pieces_of(values, reduce_chunk, 1);
          partial = values.largest() == 1 ? DeviceSpan<T>() : launcher.scratch<T>(values);
          launcher.launch_teams<reduce_level<T, InKernel<From>, InKernel<Combine>, InKernel<Store>>>(
              values, size, level++, from, combine, initial, partial, store);
        };
        fold(read);
        while (values.largest() > 1) fold(elements_of(partial));
      });
    }

    /// One result of a reduction.
    template <class T, class Combine>
    struct Into {
      using Value = T;

      DeviceSpan<T> result;
      T initial;
      Combine combine;
    };

    template <class T, class Combine>
    Into<T, Combine> as_into(Into<T, Combine> const& into) {
      return into;
    }

    template <class T>
    Into<T, Sum> as_into(DeviceSpan<T> const& result) {
      return {result, T{}, {}};
    }

    template <class Result>
    concept ReductionResult = requires(Result const& result) { as_into(result); };

    /// Turns what the user's function gives into one operand for each result.
    template <class Tuple, class... Combines>
    struct ReadOperands {
      template <class F>
      SLUICE_KERNEL Tuple operator()(Index i, F const& f) const {
        return of(f(i), i, std::index_sequence_for<Combines...>());
      }

      template <class Given, std::size_t... Places>
      SLUICE_KERNEL static Tuple of(Given const& given, Index index, std::index_sequence<Places...>) {
        return Tuple(converted<Places>(operand<Combines>(share<Places>(given), index))...);
      }

      template <std::size_t Place, class Given>
      SLUICE_KERNEL static auto share(Given const& given) {
        if constexpr (std::is_same_v<Tuple, Values<Given>>) {
          return given;
        } else {
          return share_for<Place, sizeof...(Combines)>(given);
        }
      }

      template <std::size_t Place, class Given, class T = std::remove_const_t<std::tuple_element_t<Place, Tuple>>>
      SLUICE_KERNEL static T converted(Given const& given) {
        static_assert(!std::is_integral_v<T> || !std::is_floating_point_v<Given>,
                      "a reduction's values would lose their fraction in its integer result");
        static_assert(std::is_constructible_v<T, Given>,
                      "a reduction's values do not fit its result; that of ArgMin and ArgMax is a Located<T>");
        return T(given);
      }
    };

    struct StoreEach {
      template <class... Types>
      SLUICE_KERNEL void operator()(Values<Types...> const& values, View<Types> const&... results) const {
        each(values, std::index_sequence_for<Types...>(), results...);
      }

      template <class Tuple, std::size_t... Places, class... Types>
      SLUICE_KERNEL static void each(Tuple const& values, std::index_sequence<Places...>,
                                     View<Types> const&... results) {
        ((results[0] = get<Places>(values)), ...);
      }
    };

    /// Folds one line of a rectangle.
    template <class T, class Operands, class F, class Combine>
    SLUICE_KERNEL void reduce_line(Team<> team, Extent width, F f, Combine combine, T any, View<T> lines) {
      Index const y = team.index();
      Index const first = y * resolve(width);
      T const folded = team.fold(
          resolve(width),
          [&](Index x) {
            return Operands::of(f(Index2{x, y}), first + x, std::make_index_sequence<std::tuple_size_v<T>>());
          },
          any, combine);
      team.once([&] { lines[y] = folded; });
    }

    template <bool WithDeviceCode, class Size, class F, class... Types, class... Combines>
    void reduce_into(Launcher& launcher, Size size, F const& f, Into<Types, Combines> const&... results) {
      using Tuple = Values<Types...>;
      using Operands = ReadOperands<Tuple, InKernel<Combines>...>;
      (check_subspan(0, 1, results.result.capacity()), ...);
      Tuple const initial(results.initial...);
      auto const combine = closure(CombineEach(), results.combine...);
      auto const store = closure(StoreEach(), results.result...);
      if constexpr (std::is_same_v<Size, Extent>) {
        reduce<WithDeviceCode>(launcher, size, closure(Operands(), f), initial, combine, store);
      } else {
        launcher.with_scratch([&] {
          auto const lines = launcher.scratch<Tuple>(volume({size.x, size.y, 1}) == 0 ? 0 : size.y);
          launcher.launch_teams<reduce_line<Tuple, Operands, InKernel<F>, InKernel<decltype(combine)>>>(
              lines.size(), size.x, f, combine, initial, lines);
          reduce<WithDeviceCode>(launcher, lines.size(), elements_of(lines), initial, combine, store);
        });
      }
    }
  }  // namespace detail

  /// `result[0]` becomes `initial` combined with all of `in`. `combine` is associative and commutative; the order in
  /// which it is applied depends on the element count alone, so a float sum has the same bits everywhere.
  template <class In, class T, class Combine = Sum, bool WithDeviceCode = detail::compiles_device_code>
    requires detail::CopyableTo<T, In>
  void reduce(Launcher& launcher, DeviceSpan<In> const& in, DeviceSpan<T> const& result,
              std::type_identity_t<T> initial = {}, Combine combine = {}) {
    detail::check_subspan(0, 1, result.capacity());
    detail::reduce<WithDeviceCode>(launcher, in.size(), detail::elements_of(in), initial, combine,
                                   detail::closure(detail::StoreOne(), DeviceSpan<T>(result)));
  }

  /// A result of `reduce`: `result[0]` becomes `initial` combined with all values.
  template <class T, class Combine>
  detail::Into<T, Combine> into(DeviceSpan<T> const& result, std::type_identity_t<T> const& initial, Combine combine) {
    return {result, initial, combine};
  }

  /// The same for `Sum`, `Min`, `Max`, `ArgMin` or `ArgMax`, which need no initial value.
  template <class T, detail::Reducer Combine>
  detail::Into<T, Combine> into(DeviceSpan<T> const& result, Combine combine) {
    return {result, Combine::template identity<T>(), combine};
  }

  /// Reduces `f(i)` for each `i` below `size`, in the same order, and calls `f` once for each. A result is what `into`
  /// gives, or a span for a sum. For several results, `f` gives a tuple, or one value that serves them all.
  template <class F, bool WithDeviceCode = detail::compiles_device_code, detail::ReductionResult... Results>
    requires(sizeof...(Results) > 0)
  void reduce(Launcher& launcher, Extent size, F const& f, Results const&... results) {
    detail::reduce_into<WithDeviceCode>(launcher, size, f, detail::as_into(results)...);
  }

  /// The same for each `Index2` below `size`: first each line, and then their results. A place counts line by line.
  template <class F, bool WithDeviceCode = detail::compiles_device_code, detail::ReductionResult... Results>
    requires(sizeof...(Results) > 0)
  void reduce(Launcher& launcher, Index2 size, F const& f, Results const&... results) {
    detail::reduce_into<WithDeviceCode>(launcher, size, f, detail::as_into(results)...);
  }
}  // namespace sluice
