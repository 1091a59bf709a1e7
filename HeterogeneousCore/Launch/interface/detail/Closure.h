#pragma once

#include <tuple>

#include "HeterogeneousCore/Kernel/interface/Values.h"
#include "HeterogeneousCore/Launch/interface/detail/SegmentedRow.h"

// A callable that carries handles into a kernel. Its captures travel as a launch's own arguments do, so it is merged
// across events, recorded once for a batch, and checked, like any other launch.

namespace sluice::detail {
  template <class I>
  struct LinksHandle;
  template <class I>
  struct LinksView;
  template <class Declared, bool Const>
  class TableHandle;

  /// What a closure keeps of a value: the span of a buffer, the value of a parameter, and else a copy.
  template <class T>
  auto capture(T const& value) {
    static_assert(!std::is_array_v<T>, "a lambda cannot take a C array; use a std::array");
    if constexpr (requires { typename T::CapturedAs; }) {
      return typename T::CapturedAs(*value);
    } else if constexpr (!SpanLike<T>) {  // NOLINT(bugprone-branch-clone): the next tests need a span
      return value;
    } else if constexpr (std::is_base_of_v<DeviceScalar<typename T::value_type>, T>) {
      return DeviceScalar<typename T::value_type>(value);
    } else if constexpr (std::is_base_of_v<DeviceSpan<typename T::value_type>, T>) {
      return DeviceSpan<typename T::value_type>(value);
    } else {
      return value;
    }
  }

  template <class T>
  using Captured = decltype(capture(std::declval<T const&>()));

  template <class Given>
  struct KernelForm : std::type_identity<Given> {};
  template <class Given>
    requires requires { typename Given::InKernel; }
  struct KernelForm<Given> : std::type_identity<typename Given::InKernel> {};
  template <class T>
  struct KernelForm<DeviceSpan<T>> : std::type_identity<View<T>> {};
  template <class T>
  struct KernelForm<DeviceScalar<T>> : std::type_identity<T*> {};
  template <class Declared, bool Const>
  struct KernelForm<TableHandle<Declared, Const>> : std::type_identity<TableView<Declared, Const>> {};
  template <class I>
  struct KernelForm<LinksHandle<I>> : std::type_identity<LinksView<I>> {};

  /// The type in which a kernel receives a value of the host.
  template <class Given>
  using InKernel = typename KernelForm<Captured<std::remove_cvref_t<Given>>>::type;

  /// Calls `body(arguments..., captures...)`.
  template <class Body, class... Captures>
  struct Closure {
    static_assert((std::is_trivially_copyable_v<Captures> && ...),
                  "a lambda takes only handles and trivially copyable values; upload a container to device memory");

    template <class... Args>
      requires std::is_invocable_v<Body const&, Args..., Captures const&...>
    SLUICE_KERNEL decltype(auto) operator()(Args&&... args) const {
      return call(std::index_sequence_for<Captures...>(), static_cast<Args&&>(args)...);
    }

    template <std::size_t... Places, class... Args>
    SLUICE_KERNEL decltype(auto) call(std::index_sequence<Places...>, Args&&... args) const {
      return body(static_cast<Args&&>(args)..., get<Places>(captures)...);
    }

    // For `launch`.
    struct PackedForLaunch {
      Body body;
      Values<typename Passing<Captures>::Packed...> captures;
    };

    PackedForLaunch pack() const {
      return captures.apply(
          [&](auto const&... each) -> PackedForLaunch { return {body, {Passing<Captures>::pack(each)...}}; });
    }

    SLUICE_KERNEL static Closure unpack(PackedForLaunch const& packed, bool checked) {
      return unpack_each(packed, checked, std::index_sequence_for<Captures...>());
    }

    template <std::size_t... Places>
    SLUICE_KERNEL static Closure unpack_each(PackedForLaunch const& packed, [[maybe_unused]] bool checked,
                                             std::index_sequence<Places...>) {
      return {packed.body, {Passing<Captures>::unpack(get<Places>(packed.captures), checked)...}};
    }

    Body body;
    Values<Captures...> captures;
  };

  /// A closure as the host holds it.
  template <class Body, class... Given>
  struct ClosureHandle : Handle {
    using InKernel = Closure<Body, detail::InKernel<Given>...>;

    template <class Parameter>
    Parameter as_argument() const {
      return captures.apply([&](auto const&... each) -> InKernel {
        return {body, {convert_argument<detail::InKernel<Given>>(each)...}};
      });
    }

    /// As `visit_argument` does, for each capture.
    template <class Visit>
    void visit_captures([[maybe_unused]] Visit visit) const {
      captures.apply([&](auto const&... each) { (visit_argument<detail::InKernel<Given>>(visit, each), ...); });
    }

    Body body;
    Values<Given...> captures;
  };

  template <class Body, class... Given>
  ClosureHandle<Body, Captured<Given>...> closure(Body body, Given const&... given) {
    return {{}, body, {capture(given)...}};
  }

  template <class Body, class... Captures>
  struct Segmented<Closure<Body, Captures...>> {
    using Packed = typename Closure<Body, Captures...>::PackedForLaunch;

    template <class Given>
    static Segmented pack([[maybe_unused]] RowPacker& packer, Given const& given) {
      return given.captures.apply(
          [&](auto const&... each) -> Segmented { return {given.body, {Segmented<Captures>::pack(packer, each)...}}; });
    }

    template <class At>
    [[gnu::always_inline]] SLUICE_KERNEL Packed at(At place) const {
      return each_at(place, std::index_sequence_for<Captures...>());
    }

    template <class At, std::size_t... Places>
    [[gnu::always_inline]] SLUICE_KERNEL Packed each_at([[maybe_unused]] At place,
                                                        std::index_sequence<Places...>) const {
      return {body, {get<Places>(captures).at(place)...}};
    }

    Body body;
    Values<Segmented<Captures>...> captures;
  };

  /// The kernel that calls a functor or a closure.
  template <class F, class Subject, class... Parameters>
  SLUICE_KERNEL void call_functor(Subject subject, F f, Parameters... parameters) {
    f(subject, parameters...);
  }

  template <class F, class Call>
  struct KernelFor;

  template <class F, class Result, class Subject, class... Parameters>
  struct KernelFor<F, Result(Subject, Parameters...)> {
    static_assert(std::is_void_v<Result>, "a launched lambda or functor returns nothing; to add values up, use reduce");
    using First = std::remove_cvref_t<Subject>;
    static constexpr auto kernel = &call_functor<F, First, std::remove_cvref_t<Parameters>...>;
  };

  template <class F, class Owner, class Result, class... Parameters, bool Noexcept>
  struct KernelFor<F, Result (Owner::*)(Parameters...) const noexcept(Noexcept)> : KernelFor<F, Result(Parameters...)> {
  };

  template <class F>
  struct FunctorKernel : KernelFor<F, decltype(&F::operator())> {};

  template <class Body, class... Captures>
  struct FunctorKernel<Closure<Body, Captures...>> : KernelFor<Closure<Body, Captures...>, typename Body::Call> {};
}  // namespace sluice::detail
