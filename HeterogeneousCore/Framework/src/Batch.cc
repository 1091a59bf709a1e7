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

  void Batch::fail_by_exception(Index event, std::string_view module) {
    try {
      throw;
    } catch (DeviceError const&) {
      throw;
    } catch (...) {
      fail(event, module, current_exception_text());
    }
  }
}  // namespace sluice::detail
