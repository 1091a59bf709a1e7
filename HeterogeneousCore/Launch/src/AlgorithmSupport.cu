#include "HeterogeneousCore/Launch/interface/detail/AlgorithmSupport.h"

#include <algorithm>
#include <cstdint>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  Extent limited_to(Extent size, Extent room) {
    if (!is_ever_less(capacity_of(room), capacity_of(size))) return size;
    if (!is_on_device(size)) throw_size_mismatch(room, size);
    return extent_of(capacity_of(size).zip(capacity_of(room), [](Index a, Index b) { return min(a, b); }),
                     count_of(size));
  }

  bool overlap(RawSpan const& a, RawSpan const& b) {
    if (a.capacity.largest() == 0 || b.capacity.largest() == 0) return false;
    if (a.address == b.address) return true;
    // Within a batch, other spans overlap only as parts of one, and then they do so in each event.
    auto const* const batch = (a.address.batch() ? a : b).address.batch();
    Index const event = batch ? batch->recorder->chosen().first : 0;
    auto const range = [&](RawSpan const& span) {
      auto const* const cells = span.address.batch();
      auto const begin = reinterpret_cast<std::uintptr_t>(cells ? cells->on_host.at(event) : span.address.pointer);
      return std::pair(begin, begin + span.capacity.sizes().capacity_at(event) * span.cell_bytes);
    };
    return std::max(range(a).first, range(b).first) < std::min(range(a).second, range(b).second);
  }

  void throw_in_place(char const* algorithm) {
    throw Error("{} cannot work in place; give it an output that does not overlap its input", algorithm);
  }
}  // namespace sluice::detail
