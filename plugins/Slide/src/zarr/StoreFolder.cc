#include "plugins/Slide/src/zarr/StoreFolder.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/Paths.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"
#include "plugins/Slide/src/zarr/ForeignEntries.h"

namespace sluice::slide {
  namespace fs = std::filesystem;

  namespace {
    void require_replaceable(fs::path const& target) {
      if (!fs::exists(target) || (fs::is_directory(target) && fs::is_empty(target))) return;
      if (!fs::is_directory(target) || !is_store(target)) {
        throw ConfigError("'{}' exists and is not a Zarr store, so it is not replaced", target.string());
      }
      if (auto const foreign = first_foreign_entry(target)) {
        throw ConfigError(
            "'{}' is not replaced, since it also holds {}; choose another name, or delete the store yourself",
            target.string(), *foreign);
      }
    }
  }  // namespace

  bool is_store(fs::path const& folder) {
    std::error_code missing;
    return std::ranges::any_of(std::array{"zarr.json", ".zgroup", ".zarray"},
                               [&](auto name) { return fs::exists(folder / name, missing); });
  }

  void write_file(fs::path const& path, std::string_view bytes, std::optional<std::uint64_t> offset) {
    auto const create = [&] {
      return FileDescriptor(::open(path.c_str(), O_WRONLY | O_CREAT | (offset ? 0 : O_TRUNC) | O_CLOEXEC, 0666));
    };
    auto file = create();
    if (!file.is_open() && errno == ENOENT) {
      std::error_code failure;
      fs::create_directories(path.parent_path(), failure);
      if (failure) throw Error("cannot make the folder '{}': {}", path.parent_path().string(), failure.message());
      file = create();
    }
    if (!file.is_open() || (offset && ::lseek(file.number(), static_cast<off_t>(*offset), SEEK_SET) < 0) ||
        !write_whole(file.number(), bytes) || !file.close()) {
      throw Error("cannot write '{}': {}", path.string(), system_failure());
    }
  }

  std::unique_ptr<StagedOutput> stage_store(fs::path const& target) {
    auto const whole = resolved(target.has_filename() ? target : target.parent_path());
    auto const place = whole.has_filename() ? whole : whole.parent_path();
    require_replaceable(place);
    for (auto const& folder : {place.parent_path(), place}) {
      if (::access(folder.c_str(), W_OK) == 0 || (folder == place && errno == ENOENT)) continue;
      throw ConfigError("cannot write into the folder '{}': {}", folder.string(), system_failure());
    }
    return std::make_unique<StagedOutput>(place, StagedOutput::Kind::folder, [place] { require_replaceable(place); });
  }
}  // namespace sluice::slide
