#include "HeterogeneousCore/Framework/src/Batch.h"

namespace sluice::detail {
  void Batch::fail(Index event, std::string_view module, std::string_view cause) {
    if (event >= live) return;
    live = event;
    auto const& id = store.id(event);
    std::string place;
    if (id.input < inputs.size()) {
      place = id.line > 0 ? fmt::format(" ({}:{})", inputs[id.input], id.line) : fmt::format(" ({})", inputs[id.input]);
    }
    failure = fmt::format("module '{}', event {}{}: {}", module, id.number, place, cause);
  }
}  // namespace sluice::detail
