#include "HeterogeneousCore/Launch/src/watch/SourceLine.h"

#ifdef SLUICE_BACKTRACE_HEADER
#include SLUICE_BACKTRACE_HEADER
#include <link.h>

#include <mutex>
#include <string_view>

namespace sluice::detail {
  namespace {
    bool is_library_code(std::string_view file) {
      auto const has = [&](std::string_view part) { return file.find(part) != std::string_view::npos; };
      return has("HeterogeneousCore/") || (has("DataFormats/") && has("/interface/")) || has("/include/c++/") ||
             has("/Eigen/src/") || file.starts_with("/usr/include/") || file.starts_with("/usr/lib/");
    }

    void ignore_error(void*, char const*, int) {}

    /// A state knows only the libraries that were loaded before it, and cannot be freed.
    backtrace_state* current_state() {
      static backtrace_state* state = nullptr;
      static unsigned long long loads_known = 0;
      unsigned long long loads = 0;
      ::dl_iterate_phdr(
          [](dl_phdr_info* info, std::size_t, void* count) {
            *static_cast<unsigned long long*>(count) = info->dlpi_adds;
            return 1;
          },
          &loads);
      if (!state || loads != loads_known) state = ::backtrace_create_state(nullptr, 0, ignore_error, nullptr);
      loads_known = loads;
      return state;
    }
  }  // namespace

  SourceLine calling_line() {
    static std::mutex mutex;
    std::scoped_lock const lock(mutex);
    SourceLine found;
    auto const take = [](void* result, std::uintptr_t, char const* file, int line, char const*) {
      if (!file) return 0;
      auto& source = *static_cast<SourceLine*>(result);
      source.is_launch |= std::string_view(file).ends_with("/KernelEntry.h");
      if (is_library_code(file)) return 0;
      source.file = file;
      source.line = line;
      return 1;
    };
    if (auto* const state = current_state()) ::backtrace_full(state, 0, take, ignore_error, &found);
    return found;
  }
}  // namespace sluice::detail
#else
sluice::detail::SourceLine sluice::detail::calling_line() { return {}; }
#endif
