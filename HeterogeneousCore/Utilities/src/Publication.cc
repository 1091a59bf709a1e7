#include "HeterogeneousCore/Utilities/interface/Publication.h"

#include <fcntl.h>
#include <sys/file.h>

#include <atomic>
#include <set>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Paths.h"

namespace sluice {
  namespace {
    namespace fs = std::filesystem;

    std::atomic<int> renaming_publications{0};

    struct Renaming {
      Renaming() { ++renaming_publications; }
      ~Renaming() { --renaming_publications; }
    };

    void sync_folder(fs::path const& folder) {
      FileDescriptor const opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
      // A drop box may be written to, but not opened.
      if (opened.is_open() ? opened.sync() : errno == EACCES) return;
      throw Error("{}: cannot sync the folder: {}", folder.string(), system_failure());
    }
  }  // namespace

  void Publication::prepare() {
    for (auto const& output : outputs_) output->prepare(always_syncs_);
  }

  void Publication::commit() {
    prepare();
    std::vector<FileDescriptor> locks;
    for (auto const& [folder, stage_index] : indexes_) {
      // Where the file system has no locks, the job goes on without.
      ::flock(locks.emplace_back(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)).number(), LOCK_EX);
      std::vector<std::string> names;
      for (auto const& output : outputs_) {
        if (output->target().parent_path() == folder) names.push_back(output->target().filename());
      }
      stage_index(names);
    }
    prepare();
    for (auto const& output : outputs_) output->check();
    swap_in_and_sync();
    locks.clear();
    outputs_.clear();  // This removes the earlier outputs.
  }

  void Publication::swap_in_and_sync() {
    Renaming const renaming;
    try {
      std::set<fs::path> folders;
      for (auto const& output : outputs_) {
        output->swap_in();
        if (output->is_synced_) folders.insert(output->target().parent_path());
      }
      for (auto const& folder : folders) sync_folder(folder);
    } catch (std::exception const& error) {
      std::string message = error.what();
      for (auto output = outputs_.rbegin(); output != outputs_.rend(); ++output) {
        try {
          (*output)->swap_back();
        } catch (Error const& further) {
          message += fmt::format("; {}", further.what());
        }
      }
      throw Error("{}", message);
    }
  }

  bool Publication::is_renaming() noexcept { return renaming_publications > 0; }

  void make_folders(fs::path const& folder) {
    auto const whole = resolved(folder);
    auto existing = whole;
    std::error_code error;
    while (existing.has_relative_path() && !fs::exists(existing, error)) existing = existing.parent_path();
    fs::create_directories(whole, error);
    if (error) throw ConfigError("cannot make the folder '{}': {}", folder.string(), error.message());
    for (auto made = whole; made != existing; made = made.parent_path()) sync_folder(made.parent_path());
  }
}  // namespace sluice
