#include "plugins/Slide/src/zarr/StorePlan.h"

#include "plugins/Slide/src/zarr/Labels.h"
#include "plugins/Slide/src/zarr/Pyramid.h"

namespace sluice::slide {
  namespace {
    /// Viewers show the colours of a slide together, and the channels of a fluorescence image one by one.
    constexpr Index most_channels_together = 4;

    /// None for a small image, since some readers know no shards. Otherwise large enough for few files.
    Index usual_shard_size(StoredForm const& form) {
      constexpr std::int64_t most_files = 2048;
      constexpr std::size_t most_shard_bytes = std::size_t{1} << 30;
      constexpr Index largest = 64;
      if (form.piece_count() <= most_files || form.pieces.columns() * form.pieces.rows() == 1) return 0;
      Index size = 1;
      auto const is_too_small = [&] {
        return size < 4 || (size < largest && form.piece_count() / size / size > most_files);
      };
      while (is_too_small() && form.piece_bytes() * 4 * size * size <= most_shard_bytes) size *= 2;
      return size > 1 ? size : 0;
    }

    ImageTraits traits_of(TileForm const& tile, StoreOptions const& options) {
      auto traits = tile.traits() ? *tile.traits() : ImageTraits{std::vector<ImageChannel>(tile.channels)};
      bool const is_whole = largest_integer(tile.type) > 0;
      traits.are_labels = options.are_labels.value_or(options.image || (traits.are_labels && is_whole));
      if (traits.are_labels && !is_whole)
        throw Error("labels are whole numbers, and these tiles are {}", name_of(tile.type));
      return traits;
    }
  }  // namespace

  StoredForm stored_form_of(TileForm const& tile) {
    StoredForm form{tile.place.tiling, tile.type, tile.channels,
                    tile.channels <= most_channels_together ? tile.channels : 1};
    form.pieces.halo = 0;
    return form;
  }

  WrittenImage plan_store(std::filesystem::path const& folder, TileForm const& tile, StoreOptions const& options) {
    ZarrLayout layout;
    auto const form = layout.stored = stored_form_of(tile);
    form.check("chunk");
    layout.axes = layout.order =
        fmt::format("{}c{}yx", form.pieces.times > 1 ? "t" : "", form.pieces.planes > 1 ? "z" : "");
    layout.codec = options.codec;
    layout.has_checksum = options.format == 3;
    layout.key_start = options.format == 3 ? "c" : "";
    std::int64_t const shard_size = options.shard_size.value_or(options.format == 3 ? usual_shard_size(form) : 0);

    WrittenImage image{{},
                       traits_of(tile, options),
                       options.format,
                       options.image.value_or(ZarrFrame()).unit,
                       options.image.has_value()};
    bool const follows_image = options.image && !options.image->levels.empty();
    for (auto const& level : follows_image ? levels_over_image(form.pieces, options.image->levels)
                                           : halved_levels(form.pieces, image.traits.are_labels)) {
      layout.folder = folder / std::to_string(image.levels.size());
      layout.stored.pieces = level;
      if (shard_size > 0)
        layout.sharding = {{1, 1, 1, min(shard_size, level.rows()), min(shard_size, level.columns())}};
      image.levels.push_back(layout);
    }
    return image;
  }
}  // namespace sluice::slide
