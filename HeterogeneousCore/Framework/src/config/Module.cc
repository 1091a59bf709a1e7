#include "HeterogeneousCore/Framework/interface/Module.h"

#include "HeterogeneousCore/Framework/src/config/LibraryImports.h"

namespace sluice {
  // Both functions are defined in the core, so code that can call one imports it.
  bool Module::may_reject() const {
    return !is_made_by_type || detail::may_call_core(&typeid(*this), {"_ZN6sluice13ScopedContext6reject",
                                                                      "_ZN6sluice13ScopedContext7keep_if",
                                                                      "_ZN6sluice12BatchContext6reject"});
  }
}  // namespace sluice
