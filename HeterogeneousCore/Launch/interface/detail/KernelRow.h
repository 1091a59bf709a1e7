#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "HeterogeneousCore/Kernel/interface/Strip.h"
#include "HeterogeneousCore/Kernel/interface/Team.h"
#include "HeterogeneousCore/Memory/interface/Span.h"

// One event's launch of a kernel as a row of an argument table: its extent, then its arguments.

namespace sluice::detail {
  /// How a kernel's parameter lies in a row.
  template <class Parameter>
  struct Passing {
    using Packed = Parameter;
    // NOLINTBEGIN(bugprone-return-const-ref-from-parameter): both are used within one expression
    static Packed const& pack(Parameter const& value) { return value; }
    SLUICE_KERNEL static Parameter const& unpack(Packed const& packed, bool) { return packed; }
    // NOLINTEND(bugprone-return-const-ref-from-parameter)
  };

  template <class Parameter>
    requires std::is_same_v<Parameter,
                            decltype(Parameter::unpack(std::declval<typename Parameter::PackedForLaunch>(), false))>
  struct Passing<Parameter> {
    using Packed = typename Parameter::PackedForLaunch;
    static Packed pack(Parameter const& value) { return value.pack(); }
    SLUICE_KERNEL static Parameter unpack(Packed const& packed, bool checked) {
      return Parameter::unpack(packed, checked);
    }
  };

  /// What a kernel does with the elements of a parameter, if that has a size.
  enum class ViewAccess { none, reads, may_write };

  template <class Parameter>
  inline constexpr ViewAccess access_of = std::is_same_v<Parameter, Extent> ? ViewAccess::reads : ViewAccess::none;

  template <class T>
  inline constexpr ViewAccess access_of<View<T>> = std::is_const_v<T> ? ViewAccess::reads : ViewAccess::may_write;

  template <class Declared, bool Const>
  class TableView;

  template <class Declared, bool Const>
  inline constexpr ViewAccess access_of<TableView<Declared, Const>> = Const ? ViewAccess::reads : ViewAccess::may_write;

  template <class Parameter, class Given>
  Extent size_passed(Given const& given) {
    if constexpr (access_of<Parameter> != ViewAccess::none && std::is_convertible_v<Given, Extent>) {
      return given;
    } else if constexpr (access_of<Parameter> != ViewAccess::none && std::is_base_of_v<Handle, Given>) {
      return given.size();
    } else {
      return {};
    }
  }

  template <class Parameter, class Given>
  Parameter convert_argument(Given const& given) {
    if constexpr (std::is_base_of_v<Handle, Given>) {
      return given.template as_argument<Parameter>();
    } else {
      static_assert(std::is_convertible_v<Given const&, Parameter>,
                    "a launch's argument does not fit the kernel's parameter; a Parameter's value is *parameter");
      static_assert(!std::is_floating_point_v<Given> || !std::is_integral_v<Parameter>,
                    "a launch's argument would lose its fraction in the kernel's integer parameter");
      return given;
    }
  }

  /// Calls `visit(given, std::type_identity<Parameter>())`; for a closure, with each of its captures instead.
  template <class Parameter, class Visit, class Given>
  void visit_argument(Visit visit, Given const& given) {
    if constexpr (requires { given.visit_captures(visit); }) {
      given.visit_captures(visit);
    } else {
      visit(given, std::type_identity<Parameter>());
    }
  }

  template <std::size_t Place, class T>
  struct Slot {
    typename Passing<T>::Packed value;
  };

  template <class Places, class... Parameters>
  struct Row;

  /// A trivially copyable tuple, which `std::tuple` is not.
  template <std::size_t... Places, class... Parameters>
  struct Row<std::index_sequence<Places...>, Parameters...> {
    static_assert((std::is_trivially_copyable_v<Parameters> && ...),
                  "a kernel's parameters must be trivially copyable: pass views and plain values");
    static_assert(((alignof(Parameters) <= alignof(std::max_align_t)) && ...), "a kernel's parameter is over-aligned");

    struct Arguments : Slot<Places, Parameters>... {};

    Extent extent;
    Arguments arguments;

    template <class... Given>
    static Row pack(Extent extent, Given const&... given) {
      static_assert(sizeof...(Given) == sizeof...(Parameters),
                    "launch takes the size, and then one argument for each kernel parameter after the first");
      return {extent, {{Passing<Parameters>::pack(convert_argument<Parameters>(given))}...}};
    }

    template <class Visit, class... Given>
    static void visit_arguments([[maybe_unused]] Visit visit, Given const&... given) {
      if constexpr (sizeof...(Given) == sizeof...(Parameters)) (visit_argument<Parameters>(visit, given), ...);
    }

    template <auto Kernel, class First>
    SLUICE_KERNEL void call(First& first, [[maybe_unused]] bool checked) const {
      Kernel(first,
             Passing<Parameters>::unpack(static_cast<Slot<Places, Parameters> const&>(arguments).value, checked)...);
    }
  };

  /// The row of a launch over two or three dimensions, whose extent counts all of its points. For teams that share an
  /// array, `width` is its length.
  template <class Flat>
  struct BoxRow : Flat {
    Index width;
    Index height;

    SLUICE_KERNEL Index3 point(Index i) const { return {i % width, i / width % height, i / width / height}; }

    template <auto Kernel, class Point>
    SLUICE_KERNEL void call_at(Index3 at, bool checked) const {
      if constexpr (std::is_same_v<Point, Index3>) {
        this->template call<Kernel>(at, checked);
      } else {
        Index2 in_plane{at.x, at.y};
        this->template call<Kernel>(in_plane, checked);
      }
    }
  };

  template <class Subject>
  inline constexpr bool is_point = std::is_same_v<Subject, Index2> || std::is_same_v<Subject, Index3>;

  template <class Subject>
  inline constexpr bool shares_array = false;

  template <class T>
  inline constexpr bool shares_array<Team<T[]>> = true;

  template <class Subject>
  inline constexpr bool has_box = is_point<Subject> || shares_array<Subject>;

  inline constexpr std::size_t most_shared_bytes = std::size_t{47} * 1024;

  template <class Function>
  struct Signature {
    static_assert(
        sizeof(Function) == 0,
        "launch<kernel> takes a plain function that returns void, and not a lambda or a member; for a lambda, "
        "write launch(size, SLUICE_LAMBDA(...))");
  };

  template <class First, class... Parameters>
  struct Signature<void (*)(First, Parameters...)> {
    using Subject = std::remove_cvref_t<First>;
    using Flat = Row<std::index_sequence_for<Parameters...>, std::remove_cvref_t<Parameters>...>;
    using Packed = std::conditional_t<has_box<Subject>, BoxRow<Flat>, Flat>;
  };

  template <class First, class... Parameters>
  struct Signature<void (*)(First, Parameters...) noexcept> : Signature<void (*)(First, Parameters...)> {};

  template <auto Kernel>
  using RowOf = typename Signature<std::remove_const_t<decltype(Kernel)>>::Packed;

  /// The type of the kernel's first parameter.
  template <auto Kernel>
  using SubjectOf = typename Signature<std::remove_const_t<decltype(Kernel)>>::Subject;

  template <auto Kernel, class Subject>
  inline constexpr bool takes = std::is_same_v<SubjectOf<Kernel>, Subject>;

  template <class Subject>
  struct TeamTraits : std::false_type {};

  template <class Memory>
  struct TeamTraits<Team<Memory>> : std::true_type {
    using Shared = Memory;
    /// The whole of it, or an element of its array.
    using Cell = std::conditional_t<std::is_unbounded_array_v<Memory>, std::remove_extent_t<Memory>, Memory>;
    static_assert(std::is_trivial_v<Cell>, "a team's shared memory cannot have a constructor or default values");
    static_assert(sizeof(Cell) <= most_shared_bytes, "a team has at most 47 KiB of shared memory");
    static_assert(!std::is_unbounded_array_v<Memory> || alignof(Cell) <= 16, "a shared array is over-aligned");
  };

  template <auto Kernel>
  using TeamOf = TeamTraits<SubjectOf<Kernel>>;
}  // namespace sluice::detail
