// What `AnyArray` does in kernels.

#include <cmath>
#include <cstring>
#include <limits>

#include "python/src/AnyArray.h"
#include "python/src/BorrowedQueue.h"
#include "python/src/HostCopy.h"

namespace sluice::python {
  namespace {
    /// A complex number is aligned only as its parts are.
    template <class Part, int Parts>
    struct Cell {
      Part parts[Parts];
    };

    /// Any value of a column: the member that its type calls for is set.
    struct Number {
      bool is_float;
      bool is_negative;
      double real;
      std::uint64_t whole;  ///< In two's complement.
    };

    template <class T>
    SLUICE_KERNEL Number load(void const* cells, std::int64_t place) {
      T const value = static_cast<T const*>(cells)[place];
      if constexpr (std::floating_point<T>)
        return {true, false, value, 0};
      else if constexpr (std::is_signed_v<T>)
        return {false, value < 0, 0, static_cast<std::uint64_t>(value)};
      else
        return {false, false, 0, value};
    }

    /// Returns whether the value has survived.
    template <class T>
    SLUICE_KERNEL bool store(void* cells, std::int64_t place, Number number) {
      using Limits = std::numeric_limits<T>;
      T& cell = static_cast<T*>(cells)[place];
      auto const as_signed = static_cast<std::int64_t>(number.whole);
      if constexpr (std::floating_point<T>) {
        cell = number.is_float      ? static_cast<T>(number.real)
               : number.is_negative ? static_cast<T>(as_signed)
                                    : static_cast<T>(number.whole);
        return !(abs(cell) > Limits::max()) || abs(number.real) == std::numeric_limits<double>::infinity();
      } else if (number.is_float) {
        cell = saturating_cast<T>(number.real);
        return static_cast<double>(cell) == number.real && number.real < static_cast<double>(Limits::max()) + 1;
      } else {
        cell = static_cast<T>(number.whole);
        return number.is_negative ? as_signed >= static_cast<std::int64_t>(Limits::min())
                                  : number.whole <= static_cast<std::uint64_t>(Limits::max());
      }
    }

    /// `visit_type` for kernels, which have no text.
    template <std::size_t Place = 0, class F>
    SLUICE_KERNEL auto with_type(ColumnType type, F f) {
      if constexpr (Place < static_cast<std::size_t>(ColumnType::float64)) {
        if (static_cast<std::size_t>(type) != Place) return with_type<Place + 1>(type, f);
      }
      return f(std::tuple_element_t<Place, detail::CellTypes>{});
    }

    SLUICE_KERNEL bool is_rounded(Number given, Number kept) {
      if (!kept.is_float) return false;
      if (given.is_float) return kept.real < given.real || kept.real > given.real;
      return saturating_cast<std::uint64_t>(abs(kept.real)) != (given.is_negative ? -given.whole : given.whole);
    }

    struct Convert {
      SLUICE_KERNEL void operator()(std::int64_t to_place, std::int64_t from_place) const {
        Number const number = with_type(from_type, [&](auto cell) { return load<decltype(cell)>(from, from_place); });
        bool const fits = with_type(to_type, [&](auto cell) { return store<decltype(cell)>(to, to_place, number); });
        auto const kept = [&](auto cell) { return load<decltype(cell)>(to, to_place); };
        if (!fits || (keeps_digits && is_rounded(number, with_type(to_type, kept)))) atomic_min(*first_lost, to_place);
      }

      void* to;
      void const* from;
      ColumnType to_type;
      ColumnType from_type;
      bool keeps_digits;
      std::int64_t* first_lost;
    };

    SLUICE_KERNEL void compare_cell(Index i, void const* cells, ColumnType type, CutPrecision precision, double* into) {
      into[i] = with_type(
          type, [&](auto cell) { return compared_value(static_cast<decltype(cell) const*>(cells)[i], precision); });
    }

    SLUICE_KERNEL void pack_byte(Index i, bool const* flags, std::int64_t count, std::uint8_t* bits) {
      unsigned byte = 0;
      for (std::int64_t k = 8 * std::int64_t{i}; k < min(8 * (i + std::int64_t{1}), count); ++k) {
        byte |= (flags[k] ? 1U : 0U) << (k % 8);
      }
      bits[i] = static_cast<std::uint8_t>(byte);
    }

    SLUICE_KERNEL void unpack_bit(Index i, std::uint8_t const* bits, std::int64_t first, bool* flags) {
      flags[i] = (bits[(first + i) / 8] >> ((first + i) % 8) & 1) != 0;
    }

    /// Gives `work` a queue in which both arrays are ready, and waits for it.
    template <class Work>
    void run(AnyArray const& to, AnyArray const& from, Work work) {
      BorrowedQueue queue(from.device());
      order_after(queue->stream(), from.stream);
      order_after(queue->stream(), to.stream);
      work(*queue);
      queue.finish();
    }

    template <class T>
    void copy_cells(Queue& queue, AnyArray const& to, AnyArray const& from) {
      copy_array(queue, DeviceArray<T, max_rank>(reinterpret_cast<T*>(to.base), to.layout),
                 DeviceArray<T const, max_rank>(reinterpret_cast<T const*>(from.base), from.layout));
    }

    void copy_same_type(Queue& queue, AnyArray const& to, AnyArray const& from) {
      if (to.type->name == "complex64") return copy_cells<Cell<std::uint32_t, 2>>(queue, to, from);
      if (to.type->bytes == 1) return copy_cells<std::uint8_t>(queue, to, from);
      if (to.type->bytes == 2) return copy_cells<std::uint16_t>(queue, to, from);
      if (to.type->bytes == 4) return copy_cells<std::uint32_t>(queue, to, from);
      if (to.type->bytes == 8) return copy_cells<std::uint64_t>(queue, to, from);
      copy_cells<Cell<std::uint64_t, 2>>(queue, to, from);
    }

    void convert(Queue& queue, AnyArray const& to, AnyArray const& from, bool keeps_digits = false) {
      if (!to.type->column || !from.type->column)
        throw ValueError("{} cannot be converted to {}", from.type->name, to.type->name);
      auto const first_lost = queue.make<std::int64_t>(1);
      queue.fill(first_lost, INT64_MAX);
      detail::for_each_pair(
          queue, to.layout, from.layout,
          Convert{to.base, from.base, *to.type->column, *from.type->column, keeps_digits, first_lost.device_pointer()});
      if (auto const place = queue.read(first_lost).front(); place != INT64_MAX) {
        throw ValueError("the {} at place {} does not fit {}", from.type->name, place - to.layout.offset,
                         to.type->name);
      }
    }
  }  // namespace

  void AnyArray::copy_to(AnyArray const& target) const {
    if (device().capabilities().is_host && type == target.type &&
        std::ranges::equal(layout.shape, target.layout.shape)) {
      return copy_on_host(target, *this);
    }
    run(target, *this, [&](Queue& queue) {
      type == target.type ? copy_same_type(queue, target, *this) : convert(queue, target, *this);
    });
  }

  AnyArray AnyArray::unrounded(DType const& as) const {
    if (type == &as) return packed(as);
    auto values = empty(layout.shape, as, device());
    run(values, *this, [&](Queue& queue) { convert(queue, values, *this, true); });
    return values;
  }

  AnyArray AnyArray::compared_values(CutPrecision precision) const {
    auto const& float64 = DType::of(ColumnType::float64);
    if (!type->column || type == &float64) return packed(float64);
    auto const cells = packed(*type);
    auto values = empty(layout.shape, float64, device());
    run(values, cells, [&](Queue& queue) {
      queue.launch<compare_cell>(checked_size(layout.size()), static_cast<void const*>(cells.data()), *type->column,
                                 precision, reinterpret_cast<double*>(values.data()));
    });
    return values;
  }

  AnyArray AnyArray::pack_bits() const {
    auto const flags = packed(DType::of(ColumnType::boolean));
    auto bits = empty({divide_up(layout.size(), 8)}, DType::of(ColumnType::uint8), device());
    run(bits, flags, [&](Queue& queue) {
      queue.launch<pack_byte>(checked_size(bits.layout.size()), reinterpret_cast<bool const*>(flags.data()),
                              layout.size(), reinterpret_cast<std::uint8_t*>(bits.data()));
    });
    return bits;
  }

  AnyArray AnyArray::unpack_bits(std::int64_t first, std::int64_t count) const {
    auto flags = empty({count}, DType::of(ColumnType::boolean), device());
    run(flags, *this, [&](Queue& queue) {
      queue.launch<unpack_bit>(checked_size(count), reinterpret_cast<std::uint8_t const*>(data()), first,
                               reinterpret_cast<bool*>(flags.data()));
    });
    return flags;
  }
}  // namespace sluice::python
