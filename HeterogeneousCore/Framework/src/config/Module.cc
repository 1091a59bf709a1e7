#include "HeterogeneousCore/Framework/interface/Module.h"

#include <algorithm>
#include "HeterogeneousCore/Framework/src/config/LibraryImports.h"

namespace sluice {
  // Both functions are defined in the core, so code that can call one imports it.
  bool Module::may_reject() const {
    return !is_made_by_type || detail::may_call_core(&typeid(*this), {"_ZN6sluice13ScopedContext6reject",
                                                                      "_ZN6sluice13ScopedContext7keep_if",
                                                                      "_ZN6sluice12BatchContext6reject"});
  }

  std::optional<double> Module::cpu_nanoseconds_per_row() const {
    constexpr double usual_nanoseconds = 50;
    bool const has_kernels = std::ranges::count(inputs, Side::device, &detail::InputPort::side) > 0 ||
                             std::ranges::count(outputs, Side::device, &detail::OutputPort::side) > 0;
    if (!has_kernels) return 0;
    bool const is_native = detail::may_call_core(
        &typeid(*this),
        {"_ZN6sluice6detail8Recorder6native", "_ZN6sluice12BatchContext8call_now", "_ZN6sluice12BatchContext6stream"});
    return is_native ? std::nullopt : std::optional(usual_nanoseconds);
  }
}  // namespace sluice
