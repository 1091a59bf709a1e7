#include "plugins/Slide/src/zarr/StoreFolder.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"

namespace sluice::slide {
  namespace fs = std::filesystem;

  namespace {
    bool is_store(fs::path const& folder) {
      return fs::exists(folder / "zarr.json") || fs::exists(folder / ".zgroup") || fs::exists(folder / ".zarray");
    }

    /// Such as labels, or the wells of a plate: anything of Zarr's but a level.
    bool is_group(fs::directory_entry const& entry) {
      if (!entry.is_directory() || !is_store(entry)) return false;
      auto const holds_store = [](fs::directory_entry const& inner) { return inner.is_directory() && is_store(inner); };
      return entry.path().filename().string().find_first_not_of("0123456789") != std::string::npos ||
             std::ranges::any_of(fs::directory_iterator(entry), holds_store);
    }
  }  // namespace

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
    if (!fs::is_directory(target_) || !(is_store(target_) || fs::is_empty(target_))) {
      throw ConfigError("'{}' exists and is not a Zarr store, so it is not replaced", target_.string());
    }
    for (auto const& entry : fs::directory_iterator(target_)) {
      if (!is_group(entry)) continue;
      throw ConfigError("'{}' is not replaced, since it also holds '{}'; move or remove that first", target_.string(),
                        entry.path().filename().string());
    }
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
