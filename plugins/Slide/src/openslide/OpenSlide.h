#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "DataFormats/Image/interface/ImageTraits.h"
#include "plugins/Slide/src/StoredImage.h"
#include "plugins/Slide/src/openslide/Library.h"

namespace sluice::slide {
  /// A slide that OpenSlide has opened. Any number of threads may use it. Its errors do not name the file.
  class OpenSlide {
   public:
    struct Level {
      /// Its size, its pixel size and its place. The tiles' sides are 0 unless the file's tiles lie on a plain grid.
      Tiling tiling;
      double downsample;
    };

    struct Associated {
      std::string name;
      std::int64_t width = 0;
      std::int64_t height = 0;
    };

    OpenSlide(OpenSlideLibrary const& library, std::filesystem::path path);

    std::filesystem::path const& path() const { return path_; }
    std::vector<Level> const& levels() const { return levels_; }
    std::vector<Associated> associated_images() const;

    /// Empty if there is none.
    std::string property(std::string const& name) const;
    std::optional<double> number(std::string const& property) const;
    /// Of the properties whose names are `prefix` and then "x", "y", "width" and "height".
    std::optional<Region> box(std::string const& prefix) const;
    Rgb background() const;
    std::string icc_profile() const;

    // These give premultiplied ARGB. The corner of the region is in the pixels of level 0.
    void read(Index level, Region const& region, std::uint32_t* to) const;
    void read(Associated const& image, std::uint32_t* to) const;

   private:
    using Handle = std::shared_ptr<OpenSlideLibrary::Slide>;

    Handle open() const;
    Handle shared() const;
    void with_handle(std::function<void(OpenSlideLibrary::Slide*)> const& work) const;

    OpenSlideLibrary const& library_;
    std::filesystem::path path_;
    mutable std::mutex mutex_;
    mutable Handle shared_;
    std::vector<Level> levels_;
  };
}  // namespace sluice::slide
