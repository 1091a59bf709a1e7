#include <algorithm>
#include <map>
#include <mutex>

#include "HeterogeneousCore/Device/interface/NvidiaLibrary.h"
#include "HeterogeneousCore/Framework/interface/FolderWriter.h"
#include "HeterogeneousCore/Framework/interface/Routes.h"
#include "HeterogeneousCore/Utilities/interface/Paths.h"
#include "plugins/Slide/src/TileCutter.h"
#include "plugins/Slide/src/device/BloscBatch.h"
#include "plugins/Slide/src/device/NvComp.h"
#include "plugins/Slide/src/zarr/ChunkQueue.h"
#include "plugins/Slide/src/zarr/Labels.h"
#include "plugins/Slide/src/zarr/Pyramid.h"
#include "plugins/Slide/src/zarr/StoreFolder.h"
#include "plugins/Slide/src/zarr/StorePlan.h"

namespace sluice::slide {
  namespace {
    namespace fs = std::filesystem;

    PieceId chunk_of(TilePlace const& place, Index group) {
      return {place.time, place.plane, group, place.row, place.column};
    }

    class ZarrWriter final : public FolderWriter, public ReportsRoutes {
     public:
      ~ZarrWriter() override {
        store_.reset();
        if (std::error_code not_empty; !made_labels_.empty()) fs::remove(made_labels_, not_empty);
      }

      std::string_view extension() const override { return ".zarr"; }

      void prepare() override {
        format_.require(*format_ == 2 || *format_ == 3, "it must be 2 or 3");
        std::map<std::string, Codec> const codecs{
            {"blosc", Codec::blosc}, {"gpu", Codec::blosc}, {"zstd", Codec::zstd}, {"none", Codec::none}};
        compressor_.require(codecs.contains(*compressor_), "it must be blosc, gpu, zstd or none");
        options_ = {*format_, codecs.at(*compressor_)};
        if (labels_.is_set()) options_.are_labels = *labels_;
        if (!shard_size_.is_set()) return;
        shard_size_.require(*shard_size_ >= 0 && *shard_size_ <= 256,
                            "it must be from 0 to 256, since it counts chunks");
        shard_size_.require(*shard_size_ == 0 || *format_ == 3, "Zarr 2 has no shards");
        options_.shard_size = *shard_size_;
      }

      void open(JobInfo const& job) override {
        path_.require(!path_->empty() && *path_ != "-", "a Zarr store is a folder; name it here or with -o");
        auto const folder = (fs::absolute(*path_) / "..").lexically_normal().parent_path();
        if (folder.filename() == "labels" && options_.are_labels.value_or(is_store(folder.parent_path())))
          join_image(folder);
        for (auto const& input : job.inputs) {
          auto const within = resolved(input).lexically_relative(resolved(*path_));
          path_.require(*within.begin() == "..", fmt::format("replacing it would remove the input '{}'", input));
        }
        store_ = stage_store(*path_);
        path_.require(!job.events || !fs::exists(store_->target()) || fs::is_empty(store_->target()),
                      "a job with a limit on its events does not replace a store");
      }

      void format(ScopedContext const& ctx, std::string& bytes) const override {
        auto const& tile = ctx.get(input_);
        auto const& writer = writer_for(tile);
        auto const& form = writer.layout().stored;
        auto const cell = size_of(tile.type);
        auto const [first, end] = tile.place.in_image(0);
        Index2 const size{end.x - first.x, end.y - first.y};
        auto const from = strides_of(tile);
        bool const is_whole = size.x == form.pieces.tile_width && size.y == form.pieces.tile_height;
        bool const is_in_form = is_whole && tile.place.tiling.halo == 0 && from.x == 1;
        thread_local std::vector<std::byte> chunk;
        if (!is_in_form) chunk.resize(form.piece_bytes());
        if (!is_whole) std::ranges::fill(chunk, std::byte{0});
        for (Index group = 0; group < form.groups(); ++group) {
          auto const* const pixels =
              tile.data() + cell * from.place(std::int64_t{group} * form.piece_channels, first.y, first.x);
          if (!is_in_form)
            copy_pixels(chunk.data(), form.strides(false), pixels, from, form.piece_channels, size, cell);
          ChunkQueue::add_record(bytes, chunk_of(tile.place, group), [&](std::string& to) {
            writer.encode({is_in_form ? pixels : chunk.data(), form.piece_bytes()}, to);
          });
        }
        queue_.drain();
      }

      bool choose_device(Device device) override {
        if (*compressor_ != "gpu") return false;
        if (!NvidiaLibrary::serves(device.backend())) {
          route_.reason = "nvCOMP needs a GPU";
          return false;
        }
        require_nvcomp(device.backend());
        route_.way = "nvcomp";
        return true;
      }

      void format_batch(BatchContext& batch) const override {
        if (input_.side == Side::host) return Writer::format_batch(batch);
        std::map<Index, Index> first_chunks;  // By event.
        Index chunks = 0;
        ChunkWriter const* writer = nullptr;
        batch.each([&](ScopedContext& ctx) {
          writer = &writer_for(ctx.get_on_device(input_));
          first_chunks[ctx.index()] = std::exchange(chunks, chunks + writer->layout().stored.groups());
        });
        if (!writer) return;
        auto const& form = writer->layout().stored;
        BloscBatch blosc(batch, form, chunks);
        batch.each([&](ScopedContext& ctx) {
          for (Index group = 0; group < form.groups(); ++group) {
            blosc.put(ctx, first_chunks.at(ctx.index()) + group, ctx.get_on_device(input_),
                      group * form.piece_channels);
          }
        });
        blosc.compress(batch);
        batch.format_each([this, writer, blosc, first_chunks](ScopedContext const& ctx, std::string& bytes) {
          for (Index group = 0; group < writer->layout().stored.groups(); ++group) {
            auto const frame = blosc.framed(first_chunks.at(ctx.index()) + group);
            ChunkQueue::add_record(bytes, chunk_of(ctx.get_on_device(input_).place, group),
                                   [&](std::string& to) { writer->encode_compressed(frame, to); });
          }
          queue_.drain();
        });
      }

      std::vector<Route> routes() const override { return {route_}; }

      void take(std::string& bytes) override { queue_.push(bytes, *writer_); }

      void commit(std::string_view bytes) override {
        std::string copy(bytes);
        take(copy);
      }

      void stage(Publication& publication) override {
        if (!queue_.finish()) throw Error("no tile has reached it, so there is no image to write");
        writer_->finish();
        for (std::size_t level = 1; level < image_.levels.size(); ++level) {
          write_level(image_.levels[level - 1], image_.levels[level], image_.traits.are_labels);
        }
        write_zarr_metadata(store_->path(), image_);
        auto const target = store_->target();
        publication.add(std::move(store_));
        if (options_.image) list_among_labels(target, options_.format, publication);
      }

     private:
      void join_image(fs::path const& labels) {
        auto const image = labels.parent_path();
        path_.require(fs::exists(image / "zarr.json") || fs::exists(image / ".zgroup"),
                      "the folder that holds 'labels' must be a Zarr store");
        Index const format = fs::exists(image / "zarr.json") ? 3 : 2;
        format_.require(!format_.is_set() || *format_ == format, "labels must have the format of their image");
        shard_size_.require(options_.shard_size.value_or(0) == 0 || format == 3,
                            "the image is in Zarr 2, which has no shards");
        options_.format = format;
        options_.image = read_zarr_frame(image);
        if (fs::create_directory(labels)) made_labels_ = labels;
      }

      /// The first tile tells what the image is.
      ChunkWriter const& writer_for(TileForm const& tile) const {
        auto const form = stored_form_of(tile);
        auto const& place = tile.place;
        std::scoped_lock const lock(mutex_);
        if (!writer_) {
          image_ = plan_store(store_->path(), tile, options_);
          first_form_ = form;
          writer_ = std::make_unique<ChunkWriter>(image_.levels.front());
        }
        if (form.pieces != first_form_.pieces || form.type != first_form_.type ||
            form.channels != first_form_.channels) {
          throw Error("the tiles differ in their tiling, type or channels");
        }
        auto const is_below = [](std::int64_t at, std::int64_t count) { return at >= 0 && at < count; };
        if (!is_below(place.column, form.pieces.columns()) || !is_below(place.row, form.pieces.rows()) ||
            !is_below(place.plane, form.pieces.planes) || !is_below(place.time, form.pieces.times)) {
          throw Error("the tile lies outside its image");
        }
        return *writer_;
      }

      HostInput<Tile> input_{this, "input", "The tiles"};
      Parameter<fs::path> path_{this, "path", "-", "The store's folder"};
      Parameter<Index> format_{this, "zarr_format", 3, "3, or 2 for older readers; labels take that of their image"};
      Parameter<std::string> compressor_{this, "compressor", "blosc",
                                         "blosc, which is with LZ4; gpu, the same by nvCOMP; zstd; or none"};
      Parameter<bool> labels_{
          this, "labels", std::nullopt,
          "The pixels name objects, so lower levels take the nearest, not the mean; by default as the input says"};
      Parameter<Index> shard_size_{
          this, "shard_size", std::nullopt,
          "How many chunks a file holds along x and along y, or 0; by default only a large image has shards"};
      StoreOptions options_;
      Route route_{"compress"};
      fs::path made_labels_;  ///< Removed again if the job leaves it empty.
      std::unique_ptr<StagedOutput> store_;
      mutable ChunkQueue queue_;
      mutable std::mutex mutex_;
      mutable StoredForm first_form_;
      mutable WrittenImage image_;
      mutable std::unique_ptr<ChunkWriter> writer_;  ///< Of the largest level.
    };
  }  // namespace

  SLUICE_MODULE(ZarrWriter, "Writes tiles as an OME-Zarr image with a pyramid");
}  // namespace sluice::slide
