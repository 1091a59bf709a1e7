#include "HeterogeneousCore/Framework/src/graph/ModuleErrors.h"

namespace sluice::detail {
  std::string current_exception_text() {
    try {
      throw;
    } catch (std::bad_alloc const&) {
      return "out of host memory";
    } catch (std::exception const& error) {
      return error.what();
    } catch (...) {
      return "something was thrown that is not a std::exception";
    }
  }
}  // namespace sluice::detail
