#include "HeterogeneousCore/Launch/interface/Launcher.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  void detail::throw_size_mismatch(std::size_t to, std::size_t from) {
    throw Error("a span of {} elements cannot be written from one of {}; take a subspan of the larger", to, from);
  }

  void detail::throw_size_mismatch(Extent to, Extent from) {
    auto const one = [](Extent size) -> std::size_t { return size.capacity(); };
    throw_size_mismatch(one(to), one(from));
  }

  void detail::throw_bad_shared_length(Index length, std::size_t cell_bytes) {
    throw Error("a team cannot share an array of {} elements; of that type it has room for 0 to {}", length,
                most_shared_bytes / cell_bytes);
  }

  Index volume(Index3 size) {
    if (size.x < 0 || size.y < 0 || size.z < 0 || 1.0 * size.x * size.y * size.z > max_index) {
      throw Error(
          "a launch over {} by {} by {} points was asked for; the limit is {} in all, and no side can be negative",
          size.x, size.y, size.z, max_index);
    }
    return size.z == 0 ? 0 : size.x * size.y * size.z;
  }

  void Launcher::run_batch(Index events, std::function<void(Index)> const& body) {
    recorder_->begin_batch(events);
    try {
      detail::Arena scratch(*recorder_, MemoryKind::device);
      recorder_->begin_section(recorder_->own_account(), &scratch);
      for (Index event = 0; event < events; ++event) {
        recorder_->begin_event(event);
        body(event);
      }
      recorder_->issue();
    } catch (...) {
      recorder_->end_batch();
      throw;
    }
    recorder_->end_batch();
  }
}  // namespace sluice
