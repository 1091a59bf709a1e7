#include "HeterogeneousCore/Utilities/interface/FileStamp.h"
#include "plugins/Slide/src/TileSource.h"
#include "plugins/Slide/src/tiff/TiffImage.h"
#include "plugins/Slide/src/zarr/OmeZarr.h"

namespace sluice::slide {
  namespace {
    class SlideReader final : public TileSource {
     public:
      void prepare() override {
        TileSource::prepare();
        decoder_.require(*decoder_ == "cpu" || *decoder_ == "gpu", "it must be cpu or gpu");
      }

     private:
      bool decodes_on_gpu() const override { return *decoder_ == "gpu"; }

      std::unique_ptr<StoredImage> open_image(std::filesystem::path const& path, Index level) const override {
        auto levels = find_tiff_levels(path);
        if (level >= std::ssize(levels)) throw_no_level(path, level, levels.size());
        return open_tiff_level(path, std::move(levels[level]));
      }

      Parameter<std::string> decoder_{this, "decoder", "cpu",
                                      "For JPEG: cpu, or gpu for nvJPEG, whose pixels differ a little"};
    };

    class ZarrReader final : public TileSource {
     public:
      /// A chunk that has gone reads as empty, so only the metadata show that the array was removed or made anew.
      void close() override {
        if (stamp_of(metadata_) != stamp_) throw_changed_input(metadata_.string());
      }

     private:
      std::unique_ptr<StoredImage> open_image(std::filesystem::path const& path, Index level) const override {
        auto const levels = find_zarr_levels(path);
        if (level >= std::ssize(levels)) throw_no_level(path, level, levels.size());
        auto const& folder = levels[level].folder;
        metadata_ = folder / (std::filesystem::exists(folder / "zarr.json") ? "zarr.json" : ".zarray");
        stamp_ = stamp_of(metadata_);
        return open_zarr_level(levels[level]);
      }

      mutable std::filesystem::path metadata_;
      mutable FileStamp stamp_;
    };
  }  // namespace

  SLUICE_MODULE(SlideReader, "Reads a TIFF, such as an Aperio slide or an OME-TIFF, with each tile an event");
  SLUICE_MODULE(ZarrReader, "Reads an OME-Zarr image, with each tile an event");
}  // namespace sluice::slide
