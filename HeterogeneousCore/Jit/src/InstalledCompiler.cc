#include "HeterogeneousCore/Jit/src/InstalledCompiler.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <boost/algorithm/string/erase.hpp>
#include <cstdlib>

#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"
#include "HeterogeneousCore/Utilities/src/Subprocess.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    /// The compiler must see no header that the cache's key lacks.
    std::vector<std::string> compiler_environment() {
      return {"LC_ALL=C", "CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"};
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
  }  // namespace

  std::optional<InstalledCompiler> InstalledCompiler::find(std::vector<std::string> const& command) {
    auto asking = command;
    asking.emplace_back("--version");
    auto const answer = run_subprocess(asking, compiler_environment());
    if (answer && answer->status == 0) return InstalledCompiler{command, answer->output};
    return std::nullopt;
  }

  std::string InstalledCompiler::compile(Program const& program, std::string_view target,
                                         std::vector<std::string> const& options,
                                         std::vector<std::string> const& libraries) const {
    WorkFolder const folder;
    for (auto const& header : all_headers(program)) folder.write(header);
    auto const made = folder.path / "program";
    auto call = command;
    call.insert(call.end(), options.begin(), options.end());
    call.insert(call.end(), {"-I", folder.path, "-xc++", folder.path / entry_header, "-o", made});
    call.insert(call.end(), libraries.begin(), libraries.end());
    auto environment = compiler_environment();
    environment.push_back("TMPDIR=" + folder.path.string());
    auto const finished = run_subprocess(call, environment);
    if (!finished) throw Error("cannot start the compiler '{}': {}", call[0], system_failure());
    if (WIFSIGNALED(finished->status)) {
      throw Error("the compiler '{}' was ended by signal {}", call[0], WTERMSIG(finished->status));
    }
    auto binary = finished->status == 0 ? read_whole(made, SIZE_MAX) : std::nullopt;
    if (binary) return std::move(*binary);
    throw_compile_error(program, target, boost::erase_all_copy(finished->output, folder.path.string() + "/"));
  }
}  // namespace sluice::detail
