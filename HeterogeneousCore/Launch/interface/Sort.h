#pragma once

#include <concepts>
#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Orders.h"
#include "HeterogeneousCore/Launch/interface/detail/CubSort.h"
#include "HeterogeneousCore/Launch/interface/detail/KeyOrder.h"
#include "HeterogeneousCore/Launch/interface/detail/MergeSort.h"
#include "HeterogeneousCore/Launch/interface/detail/RadixSort.h"
#include "HeterogeneousCore/Launch/interface/detail/ShortSort.h"

namespace sluice {
  namespace detail {
    template <class T, class Compare>
    concept RadixSortable = std::is_arithmetic_v<T> && sizeof(T) <= sizeof(std::uint64_t) &&
                            (std::same_as<Compare, Less> || std::same_as<Compare, Greater>);

    /// The core has kernels that sort these as plain words.
    template <class T, class Compare>
    concept WordSortable = RadixSortable<T, Compare> && sizeof(T) >= sizeof(std::uint32_t);

    template <class T, class Compare>
    inline constexpr KeyOrder key_order = KeyOrder::of<T>(std::same_as<Compare, Greater>);

    template <class T>
    auto as_words(DeviceSpan<T> const& keys) {
      using Word = std::conditional_t<std::is_const_v<T>, KeyWord<T> const, KeyWord<T>>;
      return DeviceSpan<Word>::at(keys.address(), keys.size());
    }

    /// Calls `shorter(keys)` if there are events that `sort_short` can take, and `longer(keys)` if there are others. In
    /// each call, the events of the other kind are empty.
    template <class T, class Compare, class Shorter, class Longer>
    void split_by_length(Launcher const& launcher, DeviceSpan<T const> const& keys, [[maybe_unused]] Shorter shorter,
                         Longer longer) {
      if constexpr (WordSortable<T, Compare>) {
        if (has_serial_teams(launcher)) return longer(keys);
        auto const capacity = capacity_of(keys);
        if (capacity.largest() <= longest_short_sort || !is_ever_less(longest_short_sort, capacity))
          return shorter(keys);
        // A size on the device would overflow a capacity of 0.
        if (capacity.offsets() && !is_on_device(keys.size())) {
          shorter(keys.with_size(capacity.map([](Index size) { return size <= longest_short_sort ? size : 0; })));
          return longer(keys.with_size(capacity.map([](Index size) { return size <= longest_short_sort ? 0 : size; })));
        }
      }
      longer(keys);
    }

    template <class T>
    SLUICE_KERNEL void list_low_words(Index i, View<T const> keys, bool falling, View<RadixItem> items) {
      items[i] = {static_cast<std::uint32_t>(ordered_bits(keys[i], falling)), i};
    }

    template <class T>
    SLUICE_KERNEL void take_high_words(Index i, View<T const> keys, bool falling, View<RadixItem> items) {
      items[i].key = static_cast<std::uint32_t>(ordered_bits(keys[items[i].index], falling) >> bits_of<std::uint32_t>);
    }

    /// Items in scratch memory, whose indices are the sorting permutation.
    template <bool WithDeviceCode, class T, class Compare>
    auto sorted_items(Launcher& launcher, DeviceSpan<T const> const& keys, [[maybe_unused]] Compare less) {
      if constexpr (RadixSortable<T, Compare>) {
        constexpr bool falling = std::same_as<Compare, Greater>;
        constexpr int word_bits = bits_of<std::uint32_t>;
        auto const items = launcher.scratch<RadixItem>(keys.size());
        auto const spare = launcher.scratch<RadixItem>(keys.size());
        launcher.launch<list_low_words<T>>(keys.size(), keys, falling, items);
        auto sorted = radix_sort(launcher, items, spare, min(bits_of<T>, word_bits));
        if constexpr (word_bits < bits_of<T>) {
          auto const& other = sorted.address() == items.address() ? spare : items;
          launcher.launch<take_high_words<T>>(keys.size(), keys, falling, sorted);
          sorted = radix_sort(launcher, sorted, other, word_bits);
        }
        return sorted;
      } else {
        return merge_sort<WithDeviceCode>(launcher, keys, less);
      }
    }

    template <class Item>
    SLUICE_KERNEL void write_order(Index i, View<Item const> items, View<Index> order) {
      order[i] = items[i].index;
    }

    template <class Item, class T>
    SLUICE_KERNEL void write_in_order(Index i, View<Item const> items, View<T const> in, View<T> out) {
      out[i] = in[items[i].index];
    }

    template <bool WithDeviceCode, class Item, class In, class T>
    void permute(Launcher& launcher, DeviceSpan<Item> const& items, DeviceSpan<In> const& in,
                 DeviceSpan<T> const& out) {
      launcher.launch<write_in_order<Item, T>>(items.size(), items, in, out);
    }

    template <class In, class T>
    void check_sort_output(DeviceSpan<In> const& in, DeviceSpan<T> const& out) {
      check_same_capacity(in, out);
      check_apart("a sort", in, out);
    }
  }  // namespace detail

  /// `out` becomes `in`, sorted; equal elements keep their order. `less` is a strict weak order. Numbers under `Less`
  /// or `Greater` are sorted by their bits, and all else takes a slower merge sort.
  template <class In, class T, class Compare = Less, bool WithDeviceCode = detail::compiles_device_code>
    requires detail::CopyableTo<T, In>
  void sort(Launcher& launcher, DeviceSpan<In> const& in, DeviceSpan<T> const& out, Compare less = {}) {
    detail::check_sort_output(in, out);
    auto const shorter = [&](auto const& part) {
      detail::sort_short(launcher, detail::as_words(part), detail::key_order<T, Compare>, detail::as_words(out), {});
    };
    auto const longer = [&](DeviceSpan<T const> const& part) {
      if constexpr (detail::WordSortable<T, Compare> && sizeof(T) == sizeof(std::uint32_t)) {
        if (!detail::has_serial_teams(launcher) &&
            detail::try_cub_sort(launcher, detail::as_words(part), detail::key_order<T, Compare>,
                                 detail::as_words(out)))
          return;
      }
      launcher.with_scratch([&] {
        auto const items = detail::sorted_items<WithDeviceCode, T>(launcher, part, less);
        detail::permute<WithDeviceCode>(launcher, items, in, out);
      });
    };
    detail::split_by_length<T, Compare>(launcher, in, shorter, longer);
  }

  /// As `sort`, and each value moves with its key. The values range over the size of `keys`.
  template <class InKey, class InValue, class Key, class Value, class Compare = Less,
            bool WithDeviceCode = detail::compiles_device_code>
    requires detail::CopyableTo<Key, InKey> && detail::CopyableTo<Value, InValue>
  void sort_by_key(Launcher& launcher, DeviceSpan<InKey> const& keys, DeviceSpan<InValue> const& values,
                   DeviceSpan<Key> const& sorted_keys, DeviceSpan<Value> const& sorted_values, Compare less = {}) {
    detail::check_same_capacity(keys, values);
    detail::check_sort_output(keys, sorted_keys);
    detail::check_sort_output(values, sorted_values);
    detail::check_apart("a sort", values, sorted_keys);
    auto const shorter = [&](auto const& part) {
      auto const order = launcher.scratch<Index>(part.size());
      detail::sort_short(launcher, detail::as_words(part), detail::key_order<Key, Compare>,
                         detail::as_words(sorted_keys), order);
      launcher.launch<detail::gather_element<Value>>(part.size(), order, values, sorted_values);
    };
    auto const longer = [&](DeviceSpan<Key const> const& part) {
      auto const items = detail::sorted_items<WithDeviceCode, Key>(launcher, part, less);
      detail::permute<WithDeviceCode>(launcher, items, keys, sorted_keys);
      detail::permute<WithDeviceCode>(launcher, items, values, sorted_values);
    };
    launcher.with_scratch([&] { detail::split_by_length<Key, Compare>(launcher, keys, shorter, longer); });
  }

  /// `order[i]` becomes the index of the key that `sort` would put at `i`. Returns `order` with the size of `keys`.
  template <class Key, class Compare = Less, bool WithDeviceCode = detail::compiles_device_code>
  DeviceSpan<Index> sort_indices(Launcher& launcher, DeviceSpan<Key> const& keys, DeviceSpan<Index> const& order,
                                 Compare less = {}) {
    detail::check_same_capacity(keys, order);
    using T = std::remove_const_t<Key>;
    auto const shorter = [&](auto const& part) {
      detail::sort_short(launcher, detail::as_words(part), detail::key_order<T, Compare>, {}, order);
    };
    auto const longer = [&](DeviceSpan<T const> const& part) {
      auto const items = detail::sorted_items<WithDeviceCode, T>(launcher, part, less);
      launcher.launch<detail::write_order<typename decltype(items)::value_type>>(part.size(), items, order);
    };
    launcher.with_scratch([&] { detail::split_by_length<T, Compare>(launcher, keys, shorter, longer); });
    return order.with_size(keys.size());
  }
}  // namespace sluice
