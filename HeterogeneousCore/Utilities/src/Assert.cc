#include "HeterogeneousCore/Utilities/interface/Assert.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace sluice::detail {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  bool const checks_assertions = true;
#else
  bool const checks_assertions = []() noexcept {
    char const* const choice = std::getenv("SLUICE_ASSERTIONS");
    return choice && std::strcmp(choice, "1") == 0;
  }();
#endif

  void fail_assertion(char const* condition, char const* file, int line) noexcept {
    std::fprintf(stderr, "sluice: %s:%d: the assertion `%s` failed; this is a bug in Sluice\n", file, line, condition);
    std::abort();
  }
}  // namespace sluice::detail
