#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/Slide/src/StoredImage.h"

namespace sluice::slide {
  /// What a user may say about how to read a file.
  struct ReadOptions {
    /// Apply a palette, invert min-is-white, and scale fewer than 8 bits to 255.
    bool renders = false;
    /// Of a Zarr array, like "yxc"; empty if the store is to tell.
    std::string axes = {};
  };

  struct ListedImage {
    std::string name;  ///< Empty if it has none.
    /// A label, a thumbnail or another picture beside the scan. It is read only when it is asked for.
    bool is_associated = false;
    /// Each opens a level, or throws why it cannot. The largest comes first.
    std::vector<std::function<std::unique_ptr<StoredImage>()>> levels;
  };

  /// What a file or a store holds.
  struct ImageFile {
    std::string format;
    std::vector<ListedImage> images;
    /// Why the first image is not read unless it is asked for; usually empty.
    std::string reservation = {};
    /// Further lines for `sluice inspect`, as keys and values.
    std::vector<std::pair<std::string, std::string>> facts = {};
  };

  /// Whether its content is that of a slide. A Zarr store is none.
  bool is_slide_file(std::string const& path);

  /// Goes by the content. Throws an `Error` that does not name the file.
  ImageFile list_images(std::filesystem::path const& path, ReadOptions const& options);

  /// `image` is a number or a name; if it is empty, the file must have one image besides the associated ones.
  /// Throws an error that names the file.
  std::unique_ptr<StoredImage> open_image(std::filesystem::path const& path, std::string const& image, Index level,
                                          ReadOptions const& options);

  /// What `sluice inspect` prints.
  std::string inspect_images(std::string const& path);

  /// Calls `work`, and starts the message of what that throws with the path, unless it has the path already.
  template <class Work>
  auto naming_file(std::filesystem::path const& path, Work work) try {
    return work();
  } catch (ConfigError const&) {
    throw;
  } catch (Error const& error) {
    if (std::string_view(error.what()).starts_with(path.string())) throw;
    throw Error("{}: {}", path.string(), error.what());
  }
}  // namespace sluice::slide
