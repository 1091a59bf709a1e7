#include "plugins/Slide/src/TileSource.h"
#include "plugins/Slide/src/tiff/TiffImage.h"
#include "plugins/Slide/src/zarr/OmeZarr.h"

namespace sluice::slide {
  namespace {
    class SlideReader final : public TileSource {
      std::unique_ptr<StoredImage> open_image(std::filesystem::path const& path, Index level) const override {
        auto levels = find_tiff_levels(path);
        if (level >= std::ssize(levels)) throw_no_level(path, level, levels.size());
        return open_tiff_level(path, std::move(levels[level]));
      }
    };

    class ZarrReader final : public TileSource {
      std::unique_ptr<StoredImage> open_image(std::filesystem::path const& path, Index level) const override {
        auto const levels = find_zarr_levels(path);
        if (level >= std::ssize(levels)) throw_no_level(path, level, levels.size());
        return open_zarr_level(levels[level]);
      }
    };
  }  // namespace

  SLUICE_MODULE(SlideReader, "Reads a TIFF, such as an Aperio slide or an OME-TIFF, with each tile an event");
  SLUICE_MODULE(ZarrReader, "Reads an OME-Zarr image, with each tile an event");
}  // namespace sluice::slide
