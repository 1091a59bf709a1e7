#pragma once

#include <concepts>
#include <cstdint>
#include <limits>

#include "HeterogeneousCore/Kernel/interface/Orders.h"
#include "HeterogeneousCore/Launch/interface/detail/MergeSort.h"
#include "HeterogeneousCore/Launch/interface/detail/RadixSort.h"

namespace sluice {
  namespace detail {
    template <class T, class Compare>
    concept RadixSortable = std::is_arithmetic_v<T> && sizeof(T) <= sizeof(std::uint64_t) &&
                            (std::same_as<Compare, Less> || std::same_as<Compare, Greater>);

    template <class T>
    inline constexpr int bits_of = 8 * sizeof(T);

    /// An unsigned number, no wider than `key`, that rises in the order of `Less` or `Greater`.
    template <class T>
    SLUICE_KERNEL auto ordered_bits(T key, bool falling) {
      using Bits = std::conditional_t<sizeof(T) <= sizeof(std::uint32_t), std::uint32_t, std::uint64_t>;
      constexpr Bits sign = Bits{1} << (bits_of<T> - 1);
      constexpr Bits all = sign | (sign - 1);
      Bits const flip = falling ? all : 0;
      if constexpr (std::floating_point<T>) {
        auto const bits = bit_cast<Bits>(key);
        Bits const magnitude = bits & ~sign;
        if (magnitude > bit_cast<Bits>(std::numeric_limits<T>::infinity())) return all;
        return (bits & sign ? sign - magnitude : sign + magnitude) ^ flip;
      } else {
        return ((static_cast<Bits>(key) & all) ^ (std::is_signed_v<T> ? sign : 0)) ^ flip;
      }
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
  /// or `Greater` take a radix sort, and all else a slower merge sort.
  template <class In, class T, class Compare = Less, bool WithDeviceCode = detail::compiled_by_nvcc>
    requires detail::CopyableTo<T, In>
  void sort(Launcher& launcher, DeviceSpan<In> const& in, DeviceSpan<T> const& out, Compare less = {}) {
    detail::check_sort_output(in, out);
    launcher.with_scratch([&] {
      auto const items = detail::sorted_items<WithDeviceCode, T>(launcher, in, less);
      detail::permute<WithDeviceCode>(launcher, items, in, out);
    });
  }

  /// As `sort`, and each value moves with its key. The values range over the size of `keys`.
  template <class InKey, class InValue, class Key, class Value, class Compare = Less,
            bool WithDeviceCode = detail::compiled_by_nvcc>
    requires detail::CopyableTo<Key, InKey> && detail::CopyableTo<Value, InValue>
  void sort_by_key(Launcher& launcher, DeviceSpan<InKey> const& keys, DeviceSpan<InValue> const& values,
                   DeviceSpan<Key> const& sorted_keys, DeviceSpan<Value> const& sorted_values, Compare less = {}) {
    detail::check_same_capacity(keys, values);
    detail::check_sort_output(keys, sorted_keys);
    detail::check_sort_output(values, sorted_values);
    detail::check_apart("a sort", values, sorted_keys);
    launcher.with_scratch([&] {
      auto const items = detail::sorted_items<WithDeviceCode, Key>(launcher, keys, less);
      detail::permute<WithDeviceCode>(launcher, items, keys, sorted_keys);
      detail::permute<WithDeviceCode>(launcher, items, values, sorted_values);
    });
  }

  /// `order[i]` becomes the index of the key that `sort` would put at `i`. Returns `order` with the size of `keys`.
  template <class Key, class Compare = Less, bool WithDeviceCode = detail::compiled_by_nvcc>
  DeviceSpan<Index> sort_indices(Launcher& launcher, DeviceSpan<Key> const& keys, DeviceSpan<Index> const& order,
                                 Compare less = {}) {
    detail::check_same_capacity(keys, order);
    launcher.with_scratch([&] {
      auto const items = detail::sorted_items<WithDeviceCode, std::remove_const_t<Key>>(launcher, keys, less);
      launcher.launch<detail::write_order<typename decltype(items)::value_type>>(keys.size(), items, order);
    });
    return order.with_size(keys.size());
  }
}  // namespace sluice
