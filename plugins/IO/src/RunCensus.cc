#include "plugins/IO/src/RunCensus.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"

namespace sluice::io {
  void RunCensus::replace(Earliest& earliest, EventId const& event) {
    std::scoped_lock const lock(mutex_);
    if (event.place >= earliest.place) return;
    earliest.event = event;
    earliest.place = event.place;
  }

  bool RunCensus::all_have_runs(std::span<std::string const> inputs) const {
    if (with_run_.place == none) return false;
    if (without_run_.place == none) return true;
    auto const name = [&](EventId const& event) {
      auto const file = event.input < inputs.size() ? " of " + detail::input_name(inputs[event.input]) : "";
      return fmt::format("event {}{}", event.number, file);
    };
    std::scoped_lock const lock(mutex_);
    throw Error("{} has a run, but {} has none; give all events a run, or write them in separate jobs",
                name(with_run_.event), name(without_run_.event));
  }
}  // namespace sluice::io
