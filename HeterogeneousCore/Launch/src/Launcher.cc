#include "HeterogeneousCore/Launch/interface/Launcher.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  void detail::throw_size_mismatch(std::size_t to, std::size_t from) {
    throw Error("a span of {} elements cannot be written from one of {}; take a subspan of the larger", to, from);
  }

  void Launcher::run_batch(Index events, std::function<void(Index)> const& body) {
    recorder_->begin_batch(events);
    try {
      detail::Arena scratch(*recorder_, MemoryKind::device);
      recorder_->begin_section({}, &scratch);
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
