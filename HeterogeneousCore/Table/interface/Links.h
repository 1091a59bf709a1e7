#pragma once

#include <type_traits>

#include "HeterogeneousCore/Memory/interface/Span.h"

namespace sluice {
  namespace detail {
    template <class I>
    struct LinksView {
      constexpr LinksView(View<I> row_offsets, View<I> all_targets) : offsets(row_offsets), targets(all_targets) {}

      template <class Mutable>
        requires std::is_same_v<I, Mutable const>
      constexpr LinksView(LinksView<Mutable> const& other) : LinksView(other.offsets, other.targets) {}

      SLUICE_KERNEL View<I> operator[](Index row) const {
        return targets.subview(offsets[row], offsets[row + 1] - offsets[row]);
      }

      View<I> offsets;
      View<I> targets;

      // For `launch`.
      using PackedForLaunch = LinksView;
      LinksView pack() const { return *this; }
      SLUICE_KERNEL static LinksView unpack(LinksView const& packed, bool checked) {
        return {View<I>::unpack(packed.offsets, checked), View<I>::unpack(packed.targets, checked)};
      }
    };

    template <class I>
    struct LinksHandle : Handle {
      LinksHandle(DeviceSpan<I> row_offsets, DeviceSpan<I> all_targets) : offsets(row_offsets), targets(all_targets) {}

      template <class Mutable>
        requires std::is_same_v<I, Mutable const>
      LinksHandle(LinksHandle<Mutable> const& other) : LinksHandle(other.offsets, other.targets) {}

      /// For `launch`.
      template <class Parameter>
      Parameter as_argument() const {
        return LinksView<I>(offsets.template as_argument<View<I>>(), targets.template as_argument<View<I>>());
      }

      DeviceSpan<I> offsets;
      DeviceSpan<I> targets;
    };
  }  // namespace detail

  /// As the type of a table's column: each row has a list of indices, such as a cluster's hits.
  ///
  /// `links[row]` is a view of `links.targets`, from `links.offsets[row]` up to `links.offsets[row + 1]`.
  struct Links {
    using View = detail::LinksView<Index>;
    using ConstView = detail::LinksView<Index const>;
  };
}  // namespace sluice
