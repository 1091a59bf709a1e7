#pragma once

#include <filesystem>

#include "HeterogeneousCore/Framework/interface/Source.h"
#include "HeterogeneousCore/Utilities/interface/FileStamp.h"
#include "plugins/Slide/src/ImageFile.h"
#include "plugins/Slide/src/device/TileLoader.h"

namespace sluice::slide {
  /// Makes an event of each tile of one image.
  class TileSource : public Source, public ReportsRoutes {
   public:
    void prepare() override;
    void open(JobInfo const& job) override;
    void close() override;
    std::unique_ptr<Claim> claim(ClaimLimits limits) override;
    std::optional<double> progress() const override;

    bool choose_device(Device device, bool is_read_on_host) override;
    std::size_t wanted_batch_bytes() const override { return loader_ ? loader_->wanted_batch_bytes() : 0; }
    std::vector<Route> routes() const override;

   protected:
    virtual ReadOptions options() const = 0;
    virtual bool decodes_on_gpu() const { return false; }

   private:
    TileCutter const& open_cutter();
    std::string why_not_nvjpeg(Backend backend);
    std::optional<Region> region_in(Tiling const& image) const;
    Index2 tile_size_for(StoredForm const& stored, std::optional<Region> const& region) const;

    HostOutput<Tile> tile_{this, "tile"};
    Parameter<std::vector<std::filesystem::path>> files_{this, "files", {}, "One image"};
    Parameter<std::string> image_{this, "image", std::nullopt, "The number or the name of one of the file's images"};
    Parameter<Index> level_{this, "level", 0, "Of the pyramid; 0 is the largest"};
    Parameter<std::vector<std::int64_t>> region_{this, "region", std::nullopt,
                                                 "x, y, width and height, in that level's pixels"};
    Parameter<std::vector<Index>> tile_size_{this, "tile_size", std::nullopt,
                                             "The width and the height; by default they suit the file"};
    Parameter<Index> halo_{this, "halo", 0, "How many of its neighbours' pixels a tile has on each side"};
    Parameter<bool> labels_{this, "labels", std::nullopt, "The pixels name objects; by default as the file says"};
    std::unique_ptr<TileCutter> cutter_;
    std::unique_ptr<TileLoader> loader_;  ///< If the tiles are made on the device.
    std::string why_not_nvjpeg_;
    FileStamp stamp_;
    std::uint64_t count_ = 0;
    std::uint64_t claimed_ = 0;
  };
}  // namespace sluice::slide
