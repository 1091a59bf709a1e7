#include "HeterogeneousCore/Launch/src/watch/CallStack.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <map>
#include <mutex>
#include <span>
#include <sstream>

#include "HeterogeneousCore/Utilities/src/Subprocess.h"

namespace sluice::detail {
  namespace {
    bool is_library_code(std::string_view file) {
      auto const has = [&](std::string_view part) { return file.find(part) != std::string_view::npos; };
      return has("HeterogeneousCore/") || (has("DataFormats/") && has("/interface/")) || has("/include/c++/") ||
             has("/Eigen/src/") || file.starts_with("/usr/include/") || file.starts_with("/usr/lib/");
    }

    /// By addr2line, since gcc's libbacktrace loses the lines of templates that several files instantiate.
    SourceLine look_up(CallStack const& stack) {
      // A kernel that was compiled at run time lies in a file of this process.
      auto const library =
          boost::replace_first_copy(stack.library, "/proc/self/", fmt::format("/proc/{}/", ::getpid()));
      std::vector<std::string> command{"addr2line", "--inlines", "--exe=" + library};
      for (auto const offset : stack.offsets) command.push_back(fmt::format("{:x}", offset));
      auto const answer = stack.offsets.empty() ? std::nullopt : run_subprocess(command, {"LC_ALL=C"});
      std::istringstream lines(answer && answer->status == 0 ? answer->output : "");
      SourceLine found;
      for (std::string text; std::getline(lines, text);) {
        auto const colon = text.rfind(':');
        auto const file = text.substr(0, colon);
        found.line = colon == std::string::npos ? 0 : static_cast<int>(std::strtol(&text[colon + 1], nullptr, 10));
        found.is_launch |= file.ends_with("/KernelEntry.h");
        if (found.line == 0 || is_library_code(file)) continue;
        found.file = std::filesystem::path(file).lexically_normal();
        return found;
      }
      return {};
    }
  }  // namespace

  CallStack::CallStack(void const* code) {
    Dl_info own{};
    if (::dladdr(code, &own) == 0) return;
    library = own.dli_fname;
    std::array<void*, 64> frames{};
    for (void* const frame : std::span(frames.data(), ::backtrace(frames.data(), frames.size()))) {
      // A frame has the address behind its call, which may belong to the next line.
      if (Dl_info info{}; ::dladdr(frame, &info) != 0 && info.dli_fbase == own.dli_fbase) {
        offsets.push_back(static_cast<char*>(frame) - static_cast<char*>(own.dli_fbase) - 1);
      }
    }
  }

  SourceLine CallStack::users_line() const {
    static std::mutex mutex;
    static std::map<CallStack, SourceLine> known;
    std::scoped_lock const lock(mutex);
    auto const found = known.find(*this);
    return found != known.end() ? found->second : known[*this] = look_up(*this);
  }
}  // namespace sluice::detail
