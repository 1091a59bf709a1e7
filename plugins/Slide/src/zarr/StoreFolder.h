#pragma once

#include <filesystem>
#include <string_view>

namespace sluice::slide {
  /// Makes the folders that it lacks. Throws an `Error` that names the file.
  void write_file(std::filesystem::path const& path, std::string_view bytes);

  /// A store that is written beside its place, and takes that only when it is whole. Otherwise it is removed.
  class StoreFolder {
   public:
    /// Throws `ConfigError` if there is something at `target` other than one image in Zarr or an empty folder.
    explicit StoreFolder(std::filesystem::path const& target);
    StoreFolder(StoreFolder const&) = delete;
    StoreFolder& operator=(StoreFolder const&) = delete;
    ~StoreFolder();

    std::filesystem::path const& path() const { return path_; }
    std::filesystem::path const& target() const { return target_; }

    void publish();

   private:
    void require_replaceable() const;

    std::filesystem::path target_;
    std::filesystem::path beside_;  ///< Holds the new store, and then the old one.
    std::filesystem::path path_;
  };
}  // namespace sluice::slide
