#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <boost/algorithm/string/erase.hpp>
#include <cstdlib>
#include <iterator>
#include <map>
#include <mutex>
#include <sstream>

#include "HeterogeneousCore/Jit/src/Compiler.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"
#include "HeterogeneousCore/Utilities/src/Subprocess.h"
#include "WatchedFlags.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    struct Installed {
      std::vector<std::string> command;
      std::string version;
    };

    /// The compiler must see no header that the cache's key lacks.
    std::vector<std::string> compiler_environment() {
      return {"LC_ALL=C", "CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"};
    }

    std::optional<Installed> try_command(std::vector<std::string> const& command) {
      auto asking = command;
      asking.emplace_back("--version");
      auto const answer = run_subprocess(asking, compiler_environment());
      if (answer && answer->status == 0) return Installed{command, answer->output};
      return std::nullopt;
    }

    /// `chosen` may have arguments, as in "ccache g++".
    Installed search_compiler(std::string const& chosen) {
      std::istringstream text(chosen);
      std::vector<std::string> const words{std::istream_iterator<std::string>(text), {}};
      if (!words.empty()) {
        std::error_code ignored;
        if (auto found = try_command(fs::exists(chosen, ignored) ? std::vector{chosen} : words)) return *found;
        throw Unavailable("the C++ compiler '{}', which CXX names, is missing or does not run", chosen);
      }
      for (auto const* const name : {"g++", "c++", "clang++"}) {
        if (auto found = try_command({name})) return *found;
      }
      throw Unavailable("there is no C++ compiler on the PATH; install g++ or clang++, or name one in CXX");
    }

    Installed find_compiler() {
      static std::mutex mutex;
      static auto& known = *new std::map<std::pair<std::string, std::string>, Installed>;
      auto const variable = [](char const* name) {
        auto const* const value = std::getenv(name);
        return std::string(value ? value : "");
      };
      std::pair const asked(variable("CXX"), variable("PATH"));
      std::scoped_lock const lock(mutex);
      if (!known.contains(asked)) known.emplace(asked, search_compiler(asked.first));
      return known.at(asked);
    }

    class WorkFolder {
     public:
      WorkFolder() {
        std::error_code failure;
        auto const temporary = fs::temp_directory_path(failure);
        auto name = ((failure ? "/tmp" : temporary) / "sluice-compile-XXXXXX").string();
        if (!::mkdtemp(name.data())) throw Error("cannot make a folder like '{}': {}", name, system_failure());
        path = fs::absolute(name);
      }
      WorkFolder(WorkFolder const&) = delete;
      WorkFolder& operator=(WorkFolder const&) = delete;
      ~WorkFolder() {
        std::error_code ignored;
        fs::remove_all(path, ignored);
      }

      void write(Header const& header) const {
        auto const file = path / header.name;
        fs::create_directories(file.parent_path());
        FileDescriptor const made(::open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
        if (!made.is_open() || !write_whole(made.number(), header.text)) {
          throw Error("cannot write '{}' for the compiler: {}", file.string(), system_failure());
        }
      }

      fs::path path;
    };

    class HostCompiler : public Compiler {
     public:
      HostCompiler(Program const& program)
          : program_(program), installed_(find_compiler()), options_(common_options(program)) {
        options_.insert(options_.end(), {"-fno-fast-math", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math",
                                         "-nostdinc", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics",
                                         "-fasynchronous-unwind-tables", "-fvisibility=hidden", "-fPIC", "-shared",
                                         "-pipe", "-nodefaultlibs", "-Wl,-z,defs", "-Werror=return-type"});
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
        WorkFolder const folder;
        for (auto const& header : all_headers(program_)) folder.write(header);
        auto const made = folder.path / "program.so";
        auto command = installed_.command;
        command.insert(command.end(), options_.begin(), options_.end());
        command.insert(command.end(), {"-I", folder.path, "-xc++", folder.path / entry_header, "-o", made});
        // With -nodefaultlibs, the core's hooks take the place of the sanitizers' runtimes.
        if (Dl_info core{};
            program_.is_watched && ::dladdr(reinterpret_cast<void const*>(&find_compiler), &core) != 0) {
          command.insert(command.end(), {SLUICE_WATCH_LINK_FLAG, "-xnone", core.dli_fname});
        }
        command.insert(command.end(), {"-lm", "-lc", "-lgcc"});
        auto environment = compiler_environment();
        environment.push_back("TMPDIR=" + folder.path.string());
        auto const finished = run_subprocess(command, environment);
        if (!finished) throw Error("cannot start the compiler '{}': {}", command[0], system_failure());
        if (WIFSIGNALED(finished->status)) {
          throw Error("the compiler '{}' was ended by signal {}", command[0], WTERMSIG(finished->status));
        }
        auto binary = finished->status == 0 ? read_whole(made, SIZE_MAX) : std::nullopt;
        if (binary) return std::move(*binary);
        throw_compile_error(program_, "the host", boost::erase_all_copy(finished->output, folder.path.string() + "/"));
      }

     private:
      Program const& program_;
      Installed installed_;
      std::vector<std::string> options_;
    };
  }  // namespace

  std::unique_ptr<Compiler> host_compiler(Program const& program) {
    if (program.linked_kind != CodeKind::cpp) {
      throw Unavailable("{} is {}, which runs only on the cuda back end", program.subject,
                        program.linked_kind == CodeKind::ptx ? "PTX" : "LTO-IR");
    }
    return std::make_unique<HostCompiler>(program);
  }
}  // namespace sluice::detail
