#include "plugins/Slide/src/modules/TileSource.h"

#include <algorithm>

#include "HeterogeneousCore/Device/interface/NvidiaLibrary.h"

namespace sluice::slide {
  namespace {
    constexpr Index longest_side = 1 << 20;

    class TileClaim final : public Claim {
     public:
      TileClaim(TileCutter const& cutter, TileLoader const* loader, HostOutput<Tile> const& output, std::uint64_t first,
                Index count)
          : Claim(count), cutter_(cutter), loader_(loader), output_(output), first_(first) {}

      void fill_batch(Index first, BatchContext& batch) const override {
        batch.set_first_number(first_ + first);
        if (loader_) return loader_->load(batch, output_);
        batch.fill_each(
            [&](Index, SourceContext& ctx) { cutter_.fill(*ctx.make(output_, cutter_.form_of(ctx.event().number))); });
      }

     private:
      TileCutter const& cutter_;
      TileLoader const* loader_;  ///< Null unless the tiles are made on the device.
      HostOutput<Tile> const& output_;
      std::uint64_t first_;
    };

    /// The strips under two rows of tiles are kept decoded, so a wide image of many channels gets lower tiles.
    Index usual_height_for_strips(StoredForm const& stored, std::int64_t height) {
      constexpr std::size_t most_bytes = std::size_t{64} << 20;
      constexpr Index lowest = 64;
      auto const row_bytes = size_of(stored.type) * stored.channels * stored.pieces.width;
      auto side = usual_tile_side;
      while (side / 2 >= max(lowest, stored.pieces.tile_height) && side * row_bytes > most_bytes) side /= 2;
      return static_cast<Index>(min<std::int64_t>(side, height));
    }
  }  // namespace

  void TileSource::prepare() {
    files_.require(files_->size() < 2, "a job reads one image");
    level_.require(*level_ >= 0, "it cannot be negative");
    halo_.require(*halo_ >= 0 && *halo_ <= longest_side, "it must be from 0 to 1048576");
    auto const is_side = [](Index side) { return side > 0 && side <= longest_side; };
    tile_size_.require(
        !tile_size_.is_set() || (tile_size_->size() - 1 < 2 && std::ranges::all_of(*tile_size_, is_side)),
        "it must be one or two numbers from 1 to 1048576");
    auto const& region = *region_;
    region_.require(
        !region_.is_set() || (region.size() == 4 && min(region[0], region[1]) >= 0 && min(region[2], region[3]) > 0),
        "it must be x and y from 0, and a width and a height from 1");
  }

  std::optional<Region> TileSource::region_in(Tiling const& image) const {
    if (!region_.is_set()) return std::nullopt;
    Region const region{(*region_)[0], (*region_)[1], (*region_)[2], (*region_)[3]};
    region_.require(region.width <= image.width - region.x && region.height <= image.height - region.y,
                    fmt::format("it must lie within the level's {} x {} pixels", image.width, image.height));
    return region;
  }

  Index2 TileSource::tile_size_for(StoredForm const& stored, std::optional<Region> const& region) const {
    if (tile_size_.is_set()) return {tile_size_->front(), tile_size_->back()};
    auto const& pieces = stored.pieces;
    auto const width = region ? region->width : pieces.width;
    auto const height = region ? region->height : pieces.height;
    if (pieces.tile_width >= pieces.width) return {usual_side_for(1, width), usual_height_for_strips(stored, height)};
    return {usual_side_for(pieces.tile_width, width), usual_side_for(pieces.tile_height, height)};
  }

  TileCutter const& TileSource::open_cutter() {
    if (cutter_) return *cutter_;
    if (files_->empty()) throw ConfigError("there is no input; name an image after the configuration");
    auto image = open_image(files_->front(), *image_, *level_, options());
    stamp_ = stamp_of(image->defining_file());
    auto const region = region_in(image->form().pieces);
    if (region) image->keep_to(*region);
    auto const size = tile_size_for(image->form(), region);
    cutter_ = std::make_unique<TileCutter>(std::move(image), region, size, *halo_);
    if (labels_.is_set()) cutter_->set_are_labels(*labels_);
    if (auto const form = cutter_->form_of(0); form.bytes() > most_piece_bytes) {
      throw ConfigError("a tile of {} x {} pixels and {} channels is past the limit of 1 GiB; lower tile_size or halo",
                        form.place.size().x, form.place.size().y, form.channels);
    }
    return *cutter_;
  }

  void TileSource::open(JobInfo const& /*job*/) { count_ = open_cutter().count(); }

  void TileSource::close() {
    if (auto const file = cutter_->image().defining_file(); stamp_of(file) != stamp_)
      throw_changed_input(file.string());
  }

  std::string TileSource::why_not_nvjpeg(Backend backend) {
    if (!NvidiaLibrary::serves(backend)) return "nvJPEG needs a GPU";
    auto const coding = open_cutter().image().coding();
    if (coding != Coding::plain_jpeg && coding != Coding::ycbcr_jpeg)
      return "the file has no tiles in JPEG, grey or RGB";
    return TileLoader::obstacle(*cutter_);
  }

  bool TileSource::choose_device(Device device, bool is_read_on_host) {
    auto const backend = device.backend();
    if (decodes_on_gpu()) why_not_nvjpeg_ = why_not_nvjpeg(backend);
    bool const reads_raw = !capabilities_of(backend).is_host && !is_read_on_host &&
                           open_cutter().image().coding() == Coding::raw && TileLoader::obstacle(*cutter_).empty();
    if (!reads_raw && !(decodes_on_gpu() && why_not_nvjpeg_.empty())) return false;
    loader_ = std::make_unique<TileLoader>(*cutter_, backend);
    return true;
  }

  std::vector<Route> TileSource::routes() const {
    std::vector<Route> routes{{"read"}, {"decode", "host", why_not_nvjpeg_}};
    if (loader_) routes[cutter_->image().coding() == Coding::raw ? 0 : 1] = loader_->route();
    return routes;
  }

  std::unique_ptr<Claim> TileSource::claim(ClaimLimits limits) {
    auto const fitting = std::clamp<std::uint64_t>(limits.bytes / cutter_->form_of(0).bytes(), 1, limits.events);
    auto count = static_cast<Index>(min(fitting, count_ - claimed_));
    if (loader_) count = loader_->tiles_within(claimed_, count, limits.bytes);
    if (count == 0) return nullptr;
    return std::make_unique<TileClaim>(*cutter_, loader_.get(), tile_, std::exchange(claimed_, claimed_ + count),
                                       count);
  }

  std::optional<double> TileSource::progress() const {
    return static_cast<double>(claimed_) / static_cast<double>(count_);
  }
}  // namespace sluice::slide
