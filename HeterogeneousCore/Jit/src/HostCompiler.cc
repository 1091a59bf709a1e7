#include <dlfcn.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>
#include <iterator>
#include <map>
#include <mutex>
#include <sstream>

#include "HeterogeneousCore/Jit/src/InstalledCompiler.h"
#include "WatchedFlags.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    /// `chosen` may have arguments, as in "ccache g++".
    InstalledCompiler search_compiler(std::string const& chosen) {
      std::istringstream text(chosen);
      std::vector<std::string> const words{std::istream_iterator<std::string>(text), {}};
      if (!words.empty()) {
        std::error_code ignored;
        if (auto found = InstalledCompiler::find(fs::exists(chosen, ignored) ? std::vector{chosen} : words))
          return *found;
        throw Unavailable("the C++ compiler '{}', which CXX names, is missing or does not run", chosen);
      }
      for (auto const* const name : {"g++", "c++", "clang++"}) {
        if (auto found = InstalledCompiler::find({name})) return *found;
      }
      throw Unavailable("there is no C++ compiler on the PATH; install g++ or clang++, or name one in CXX");
    }

    InstalledCompiler find_compiler() {
      static std::mutex mutex;
      static auto& known = *new std::map<std::pair<std::string, std::string>, InstalledCompiler>;
      auto const variable = [](char const* name) {
        auto const* const value = std::getenv(name);
        return std::string(value ? value : "");
      };
      std::pair const asked(variable("CXX"), variable("PATH"));
      std::scoped_lock const lock(mutex);
      if (!known.contains(asked)) known.emplace(asked, search_compiler(asked.first));
      return known.at(asked);
    }

    class HostCompiler : public Compiler {
     public:
      HostCompiler(Program const& program)
          : program_(program), installed_(find_compiler()), options_(common_options(program)) {
        options_.insert(options_.end(),
                        {"-fno-fast-math", "-ffp-contract=off", "-fno-math-errno", "-fsigned-char",
                         "-fno-trapping-math", "-nostdinc", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics",
                         "-fasynchronous-unwind-tables", "-fvisibility=hidden", "-fPIC", "-shared", "-pipe",
                         "-nodefaultlibs", "-Wl,-z,defs", "-Werror=return-type"});
        if (program.is_watched) {
          options_.insert(options_.end(), {SLUICE_WATCH_FLAGS});
          return;
        }
        options_.emplace_back("-s");
        // The loops within an event are too short to gain from vectors, or from being unrolled.
        options_.emplace_back(program.takes_events ? "-O2" : "-O3");
        options_.emplace_back(program.takes_events ? "-fopenmp-simd" : "-funroll-loops");
#ifdef __x86_64__
        if (__builtin_cpu_supports("avx2")) options_.emplace_back("-mavx2");
#endif
      }

      std::string identity() const override {
        utsname system{};
        ::uname(&system);
        // A cluster's machines may share a cache, and not their C library.
        std::array<char, 64> c_library{};
        ::confstr(_CS_GNU_LIBC_VERSION, c_library.data(), c_library.size());
        return fmt::format("{}\n{}\n{}\n{} {}", installed_.command, installed_.version, options_, system.machine,
                           c_library.data());
      }

      std::string compile() const override {
        std::vector<std::string> libraries;
        // With -nodefaultlibs, the core's hooks take the place of the sanitizers' runtimes.
        if (Dl_info core{};
            program_.is_watched && ::dladdr(reinterpret_cast<void const*>(&find_compiler), &core) != 0) {
          libraries = {SLUICE_WATCH_LINK_FLAG, "-xnone", core.dli_fname};
        }
        libraries.insert(libraries.end(), {"-lm", "-lgcc", "-lc"});
        return installed_.compile(program_, "the host", options_, libraries);
      }

     private:
      Program const& program_;
      InstalledCompiler installed_;
      std::vector<std::string> options_;
    };
  }  // namespace

  std::unique_ptr<Compiler> host_compiler(Program const& program) {
    require_cpp(program);
    return std::make_unique<HostCompiler>(program);
  }
}  // namespace sluice::detail
