#pragma once

#include "HeterogeneousCore/Launch/interface/detail/BatchRecorder.h"
#include "HeterogeneousCore/Launch/interface/detail/KernelRow.h"

// A whole batch's launch of a kernel as one row, from which each event's row is worked out where it runs.
namespace sluice::detail {
  /// Finds one event's share of the arguments.
  struct AtEvent {
    template <class T>
    SLUICE_KERNEL T* rows(Addresses const& column) const {
      return reinterpret_cast<T*>(column.at(event));
    }
    SLUICE_KERNEL Extent extent(Sizes const& sizes) const { return sizes.at(event); }

    Index event;
  };

  /// The same where each column has a cell for each item. For a kernel that touches only its own row, the index within
  /// the event cancels out: the compiler drops the search for the event, and is left with a flat loop.
  struct AtItem {
    template <class T>
    SLUICE_KERNEL T* rows(Addresses const& column) const {
      // In this form g++ sees that the kernel's `[index]` undoes the subtraction.
      auto const bytes = static_cast<std::ptrdiff_t>(item) * std::ptrdiff_t{sizeof(T)};
      return reinterpret_cast<T*>(column.base + bytes) - index;
    }
    SLUICE_KERNEL Extent extent(Sizes const&) const { return size; }

    Index event;
    Index item;
    Index index;
    Index size;
  };

  /// Turns handles into the parts of a row, and notes the launch's shape.
  struct SLUICE_API RowPacker {
    RowPacker(BatchRecorder& batch, Extent launched) : recorder(batch), shape{capacity_of(launched).offsets()} {}

    /// For `AtItem::rows` and `AtItem::extent`.
    Addresses rows(CellAddress column, std::size_t cell_bytes);
    Sizes sizes(Extent size);

    BatchRecorder& recorder;
    LaunchShape shape;
  };

  template <class Given>
  concept SpanLike = requires(Given given) {
    { given.address() } -> std::same_as<CellAddress>;
    requires std::is_base_of_v<Handle, Given>;
  };

  /// How a kernel's parameter lies in such a row. `at` gives what `Passing` would have packed for one event.
  template <class Parameter>
  struct Segmented {
    template <class Given>
    static Segmented pack(RowPacker& packer, Given const& given) {
      Segmented packed{Passing<Parameter>::pack(convert_argument<Parameter>(given))};
      if constexpr (std::is_class_v<Parameter> || std::is_union_v<Parameter>) {
        packer.recorder.require_plain(&packed.value, sizeof packed.value);
      }
      return packed;
    }

    template <class At>
    SLUICE_KERNEL auto const& at(At) const {
      return value;
    }

    typename Passing<Parameter>::Packed value;
  };

  template <class T>
    requires std::is_object_v<T>
  struct Segmented<T*> {
    template <class Given>
    static Segmented pack(RowPacker& packer, Given const& given) {
      if constexpr (SpanLike<Given>) {
        return {packer.rows(given.address(), sizeof(typename Given::value_type) == size ? size : 0)};
      } else {
        return {
            packer.rows(static_cast<void const*>(const_cast<std::remove_cv_t<T>*>(convert_argument<T*>(given))), 0)};
      }
    }

    template <class At>
    SLUICE_KERNEL T* at(At place) const {
      if constexpr (size == 0) {
        return reinterpret_cast<T*>(cells.at(place.event));
      } else {
        return place.template rows<T>(cells);
      }
    }

    /// 0 for a type that is only declared.
    static constexpr std::size_t size = [] {
      if constexpr (requires { sizeof(T); }) return sizeof(T);
      return std::size_t{0};
    }();

    Addresses cells;
  };

  template <class T>
    requires std::is_void_v<T>
  struct Segmented<T*> : Segmented<std::byte*> {
    template <class Given>
    static Segmented pack(RowPacker& packer, Given const& given) {
      if constexpr (SpanLike<Given>) {
        return {{packer.rows(given.address(), 0)}};
      } else {
        return {{packer.rows(convert_argument<T*>(given), 0)}};
      }
    }
  };

  template <class T>
  struct Segmented<View<T>> {
    template <class Given>
    static Segmented pack(RowPacker& packer, Given const& given) {
      if constexpr (SpanLike<Given>) {
        return {packer.rows(given.address(), sizeof(T)), packer.sizes(given.size())};
      } else {
        auto const view = convert_argument<View<T>>(given);
        packer.recorder.require_plain(&view, sizeof view);
        return {packer.rows(view.data(), 0), packer.sizes(view.extent())};
      }
    }

    template <class At>
    SLUICE_KERNEL View<T> at(At place) const {
      return {place.template rows<T>(cells), place.extent(sizes)};
    }

    Addresses cells;
    Sizes sizes;
  };

  template <>
  struct Segmented<Extent> {
    static Segmented pack(RowPacker& packer, Extent size) { return {packer.sizes(size)}; }

    template <class At>
    SLUICE_KERNEL Extent at(At place) const {
      return place.extent(sizes);
    }

    Sizes sizes;
  };

  template <>
  struct Segmented<Check> {
    static Segmented pack(RowPacker& packer, Check const& check) {
      return {packer.recorder.on_device(CheckAccess::least(check))};
    }

    template <class At>
    SLUICE_KERNEL Check at(At place) const {
      return CheckAccess::make(reinterpret_cast<std::int64_t*>(least.at(place.event)));
    }

    Addresses least;
  };

  template <>
  struct Segmented<Random> {
    static Segmented pack(RowPacker&, Random const& random) {
      auto const* const batch = RandomAccess::batch(random);
      return {random, batch ? reinterpret_cast<Random const*>(batch->on_device.base) : nullptr};
    }

    template <class At>
    SLUICE_KERNEL Random at(At place) const {
      return by_event ? by_event[place.event] : for_all;
    }

    Random for_all;
    Random const* by_event;
  };

  /// The view of an accumulator, whose words differ from run to run.
  template <class Parameter>
    requires std::is_same_v<decltype(Parameter::words), std::int64_t*> && Parameter::is_tally_view
  struct Segmented<Parameter> {
    template <class Given>
    static Segmented pack(RowPacker& packer, Given const& given) {
      if constexpr (std::is_base_of_v<Handle, Given>) {
        return {given.view, packer.recorder.on_device(given.words)};
      } else {
        return {given, packer.recorder.on_device(given.words)};
      }
    }

    template <class At>
    SLUICE_KERNEL Parameter at(At place) const {
      auto own = view;
      own.words = reinterpret_cast<std::int64_t*>(words.at(place.event));
      return own;
    }

    Parameter view;
    Addresses words;
  };

  template <std::size_t Place, class T>
  struct SegmentedSlot {
    Segmented<T> value;
  };

  template <class Flat>
  struct SegmentedRow;

  template <std::size_t... Places, class... Parameters>
  struct SegmentedRow<Row<std::index_sequence<Places...>, Parameters...>> {
    using EventRow = Row<std::index_sequence<Places...>, Parameters...>;
    struct Arguments : SegmentedSlot<Places, Parameters>... {};

    template <class... Given>
    static SegmentedRow pack([[maybe_unused]] RowPacker& packer, Given const&... given) {
      if constexpr (sizeof...(Given) == sizeof...(Parameters)) {
        return {{}, {{Segmented<Parameters>::pack(packer, given)}...}};
      }
    }

    template <class At>
    [[gnu::always_inline]] SLUICE_KERNEL EventRow at([[maybe_unused]] At place) const {
      return {{}, {{static_cast<SegmentedSlot<Places, Parameters> const&>(arguments).value.at(place)}...}};
    }

    Segments segments;
    Arguments arguments;
  };

  template <class Flat>
  struct SegmentedRow<BoxRow<Flat>> : SegmentedRow<Flat> {
    template <class At>
    [[gnu::always_inline]] SLUICE_KERNEL BoxRow<Flat> at(At place) const {
      return {SegmentedRow<Flat>::at(place), width, height};
    }

    Index width;
    Index height;
  };

  template <auto Kernel>
  using SegmentedRowOf = SegmentedRow<RowOf<Kernel>>;
}  // namespace sluice::detail
