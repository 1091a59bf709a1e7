#include "python/src/HostCopy.h"

#include <cstring>

#include "DataFormats/Array/interface/ArrayCopy.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::python {
  namespace {
    /// The steps are in cells.
    template <std::int64_t Bytes>
    void copy_run(std::byte* to, std::int64_t to_step, std::byte const* from, std::int64_t from_step,
                  std::int64_t count) {
      if (to_step == 1 && from_step == 1) return void(std::memcpy(to, from, count * Bytes));
      for (std::int64_t i = 0; i < count; ++i)
        std::memcpy(to + i * to_step * Bytes, from + i * from_step * Bytes, Bytes);
    }
  }  // namespace

  void copy_on_host(AnyArray const& to, AnyArray const& from) {
    if (to.layout.size() == 0) return;
    std::int64_t const bytes = to.type->bytes;
    auto const layouts = detail::simplified(to.layout, from.layout);
    auto const& target = layouts.first;
    auto const& source = layouts.second;
    if (target.rank() == 0) return void(std::memcpy(to.data(), from.data(), bytes));
    auto const copy = bytes == 1   ? copy_run<1>
                      : bytes == 2 ? copy_run<2>
                      : bytes == 4 ? copy_run<4>
                      : bytes == 8 ? copy_run<8>
                                   : copy_run<16>;
    auto const last = target.rank() - 1;
    auto const copy_cells = [&](std::size_t begin, std::size_t end) {
      for (auto at = static_cast<std::int64_t>(begin); std::cmp_less(at, end);) {
        auto const count = min(target.shape[last] - at % target.shape[last], static_cast<std::int64_t>(end) - at);
        copy(to.base + bytes * target.place_of(at), target.strides[last], from.base + bytes * source.place_of(at),
             source.strides[last], count);
        at += count;
      }
    };
    constexpr std::int64_t cells_per_task = 1 << 16;
    target.size() > 4 * cells_per_task ? parallel_for(target.size(), cells_per_task, copy_cells)
                                       : copy_cells(0, target.size());
  }
}  // namespace sluice::python
