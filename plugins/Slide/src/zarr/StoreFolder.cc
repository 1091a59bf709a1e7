#include "plugins/Slide/src/zarr/StoreFolder.h"

#include <fcntl.h>

#include <cstdio>
#include <cstdlib>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"

namespace sluice::slide {
  namespace fs = std::filesystem;

  void write_file(fs::path const& path, std::string_view bytes) {
    auto const create = [&] {
      return detail::FileDescriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    };
    auto file = create();
    if (!file.is_open() && errno == ENOENT) {
      std::error_code failure;
      fs::create_directories(path.parent_path(), failure);
      if (failure) throw Error("cannot make the folder '{}': {}", path.parent_path().string(), failure.message());
      file = create();
    }
    if (!file.is_open() || !detail::write_whole(file.number(), bytes) || !file.close()) {
      throw Error("cannot write '{}': {}", path.string(), detail::system_failure());
    }
  }

  StoreFolder::StoreFolder(fs::path const& target) : target_(fs::weakly_canonical(fs::absolute(target))) {
    if (!target_.has_filename()) target_ = target_.parent_path();
    require_replaceable();
    auto name = target_.string() + ".partial-XXXXXX";
    if (!::mkdtemp(name.data())) {
      throw ConfigError("cannot write into the folder '{}': {}", target_.parent_path().string(),
                        detail::system_failure());
    }
    beside_ = name;
    // A folder of its own has the user's usual permissions, which mkdtemp's has not.
    path_ = beside_ / "new";
  }

  StoreFolder::~StoreFolder() {
    std::error_code ignored;
    fs::remove_all(beside_, ignored);
  }

  void StoreFolder::require_replaceable() const {
    if (!fs::exists(target_)) return;
    auto const has = [&](char const* name) { return fs::is_regular_file(target_ / name); };
    if (fs::is_directory(target_) && (has("zarr.json") || has(".zgroup") || has(".zarray") || fs::is_empty(target_)))
      return;
    throw ConfigError("'{}' exists and is not a Zarr store, so it is not replaced", target_.string());
  }

  void StoreFolder::publish() {
    require_replaceable();
    if (::renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0) return;
    // There is no earlier store, or the file system cannot exchange.
    auto const old = beside_ / "old";
    bool const had_one = ::rename(target_.c_str(), old.c_str()) == 0;
    if (::rename(path_.c_str(), target_.c_str()) == 0) return;
    auto const cause = detail::system_failure();
    if (had_one && ::rename(old.c_str(), target_.c_str()) != 0) {
      beside_.clear();
      throw Error("cannot put '{}' in place: {}; the earlier store is now '{}'", target_.string(), cause, old.string());
    }
    throw Error("cannot put '{}' in place: {}", target_.string(), cause);
  }
}  // namespace sluice::slide
