#include <algorithm>
#include <map>
#include <mutex>

#include "DataFormats/Image/interface/Tile.h"
#include "HeterogeneousCore/Device/interface/NvidiaLibrary.h"

#include "HeterogeneousCore/Framework/interface/FolderWriter.h"
#include "HeterogeneousCore/Framework/interface/Routes.h"
#include "HeterogeneousCore/Utilities/interface/Paths.h"
#include "plugins/Slide/src/TileCutter.h"
#include "plugins/Slide/src/device/BloscBatch.h"
#include "plugins/Slide/src/device/NvComp.h"
#include "plugins/Slide/src/zarr/OmeZarr.h"
#include "plugins/Slide/src/zarr/PendingTiles.h"
#include "plugins/Slide/src/zarr/Pyramid.h"
#include "plugins/Slide/src/zarr/StoreFolder.h"

namespace sluice::slide {
  namespace {
    namespace fs = std::filesystem;

    /// Viewers show the colours of a slide together, and the channels of a fluorescence image one by one.
    constexpr Index most_channels_together = 4;

    StoredForm stored_form_of(TileForm const& tile) {
      StoredForm form{tile.place.tiling, tile.type, tile.channels,
                      tile.channels <= most_channels_together ? tile.channels : 1};
      form.pieces.halo = 0;
      return form;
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
        codec_ = codecs.at(*compressor_);
      }

      void open(JobInfo const& job) override {
        path_.require(!path_->empty() && *path_ != "-", "a Zarr store is a folder; name it here or with -o");
        if (*labels_ && path_->parent_path().filename() == "labels") join_image(path_->parent_path());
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
        auto const& array = array_for(tile);
        auto const& place = tile.place;
        auto const cell = size_of(tile.type);
        auto const [first, end] = place.in_image(0);
        Index2 const size{end.x - first.x, end.y - first.y};
        Index2 const side{place.tiling.tile_width, place.tiling.tile_height};
        auto const together = array.stored.piece_channels;
        auto const from = strides_of(tile);
        thread_local std::vector<std::byte> chunk;
        chunk.resize(array.stored.piece_bytes());
        if (size.x < side.x || size.y < side.y) std::ranges::fill(chunk, std::byte{0});
        pending_.write(place, bytes, [&] {
          for (Index group = 0; group < groups_of(array); ++group) {
            copy_pixels(chunk.data(), Strides::of(false, together, side),
                        tile.data() + cell * from.place(std::int64_t{group} * together, first.y, first.x), from,
                        together, size, cell);
            array.write({place.time, place.plane, group, place.row, place.column}, chunk);
          }
        });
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
        ZarrArray const* array = nullptr;
        batch.each([&](ScopedContext& ctx) {
          array = &array_for(ctx.get_on_device(input_));
          first_chunks[ctx.index()] = std::exchange(chunks, chunks + groups_of(*array));
        });
        if (!array) return;
        BloscBatch blosc(batch, array->stored, chunks);
        batch.each([&](ScopedContext& ctx) {
          for (Index group = 0; group < groups_of(*array); ++group) {
            blosc.put(ctx, first_chunks.at(ctx.index()) + group, ctx.get_on_device(input_),
                      group * array->stored.piece_channels);
          }
        });
        blosc.compress(batch);
        batch.format_each([this, array, blosc, first_chunks](ScopedContext const& ctx, std::string& bytes) {
          auto const& place = ctx.get_on_device(input_).place;
          pending_.write(place, bytes, [&] {
            for (Index group = 0; group < groups_of(*array); ++group) {
              array->write_compressed({place.time, place.plane, group, place.row, place.column},
                                      blosc.framed(first_chunks.at(ctx.index()) + group));
            }
          });
        });
      }

      std::vector<Route> routes() const override { return {route_}; }

      void commit(std::string_view bytes) override { pending_.commit(bytes); }

      void stage(Publication& publication) override {
        if (!pending_.has_committed()) throw Error("no tile has reached it, so there is no image to write");
        pending_.take_back(*array_, groups_of(*array_));
        write_zarr_metadata(store_->path(), write_pyramid(*array_, *labels_), *format_, *labels_);
        auto const target = store_->target();
        publication.add(std::move(store_));
        if (*labels_) list_among_labels(target, *format_, publication);
      }

     private:
      static Index groups_of(ZarrArray const& array) { return array.stored.channels / array.stored.piece_channels; }

      void join_image(fs::path const& labels) {
        auto const has = [&](char const* name) { return fs::exists(labels.parent_path() / name); };
        path_.require(has("zarr.json") || has(".zgroup"), "the folder that holds 'labels' must be a Zarr store");
        format_.require(has(*format_ == 3 ? "zarr.json" : ".zgroup"), "labels must have the format of their image");
        if (fs::create_directory(labels)) made_labels_ = labels;
      }

      /// The first tile tells what the image is.
      ZarrArray const& array_for(TileForm const& tile) const {
        auto const form = stored_form_of(tile);
        auto const& place = tile.place;
        std::scoped_lock const lock(mutex_);
        if (!array_) array_ = make_array(form);
        auto const& known = array_->stored;
        if (form.pieces != known.pieces || form.type != known.type || form.channels != known.channels) {
          throw Error("the tiles differ in their tiling, type or channels");
        }
        auto const is_below = [](std::int64_t at, std::int64_t count) { return at >= 0 && at < count; };
        if (!is_below(place.column, form.pieces.columns()) || !is_below(place.row, form.pieces.rows()) ||
            !is_below(place.plane, form.pieces.planes) || !is_below(place.time, form.pieces.times)) {
          throw Error("the tile lies outside its image");
        }
        return *array_;
      }

      std::unique_ptr<ZarrArray> make_array(StoredForm const& form) const {
        form.check("chunk");
        visit_pixel_type(form.type, [&]<class T>(std::type_identity<T>) {
          if (*labels_ && std::floating_point<T>)
            throw Error("labels are whole numbers, and these tiles are {}", name_of(form.type));
        });
        auto array = std::make_unique<ZarrArray>();
        array->folder = store_->path() / "0";
        array->stored = form;
        array->axes = fmt::format("{}c{}yx", form.pieces.times > 1 ? "t" : "", form.pieces.planes > 1 ? "z" : "");
        array->codec = codec_;
        if (*format_ == 3) array->key_start.push_back('c');
        return array;
      }

      HostInput<Tile> input_{this, "input", "The tiles"};
      Parameter<fs::path> path_{this, "path", "-", "The store's folder"};
      Parameter<Index> format_{this, "zarr_format", 3, "3, or 2 for older readers"};
      Parameter<std::string> compressor_{this, "compressor", "blosc",
                                         "blosc, which is with LZ4; gpu, the same by nvCOMP; zstd; or none"};
      Parameter<bool> labels_{this, "labels", false,
                              "The pixels name objects, so lower levels take the nearest, not the mean"};
      Codec codec_ = Codec::blosc;
      Route route_{"compress"};
      fs::path made_labels_;  ///< Removed again if the job leaves it empty.
      std::unique_ptr<StagedOutput> store_;
      mutable PendingTiles pending_;
      mutable std::mutex mutex_;
      mutable std::unique_ptr<ZarrArray> array_;
    };
  }  // namespace

  SLUICE_MODULE(ZarrWriter, "Writes tiles as an OME-Zarr image with a pyramid");
}  // namespace sluice::slide
