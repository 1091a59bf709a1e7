#include "plugins/Slide/src/zarr/WriteArray.h"

#include <algorithm>

#include "plugins/Slide/src/zarr/JsonFile.h"
#include "plugins/Slide/src/zarr/OmeZarr.h"
#include "plugins/Slide/src/zarr/StoreFolder.h"

namespace sluice::slide {
  namespace {
    using nlohmann::json;

    json compressor_in_v2(Codec codec) {
      if (codec == Codec::none) return nullptr;
      if (codec == Codec::zstd) return {{"id", "zstd"}, {"level", zstd_level}};
      return {{"id", "blosc"}, {"cname", "lz4"}, {"clevel", blosc_level}, {"shuffle", 1}, {"blocksize", 0}};
    }

    json configured(char const* name, json configuration) {
      return {{"name", name}, {"configuration", std::move(configuration)}};
    }

    json codecs_in_v3(Codec codec, std::size_t cell_bytes, bool has_checksum) {
      auto codecs = json::array({configured("bytes", {{"endian", "little"}})});
      if (codec == Codec::zstd) codecs.push_back(configured("zstd", {{"level", zstd_level}, {"checksum", false}}));
      if (codec == Codec::blosc) {
        codecs.push_back(configured("blosc", {{"cname", "lz4"},
                                              {"clevel", blosc_level},
                                              {"shuffle", "shuffle"},
                                              {"typesize", cell_bytes},
                                              {"blocksize", 0}}));
      }
      if (has_checksum) codecs.push_back({{"name", "crc32c"}});
      return codecs;
    }

    json fields_in_v3(ZarrLayout const& array) {
      auto codecs = codecs_in_v3(array.codec, size_of(array.stored.type), array.has_checksum);
      auto in_file = array.chunk_shape();
      if (array.sharding) {
        codecs = json::array({configured("sharding_indexed", {{"chunk_shape", along(array.axes, in_file)},
                                                              {"codecs", codecs},
                                                              {"index_codecs", codecs_in_v3(Codec::none, 0, true)},
                                                              {"index_location", "end"}})});
        std::ranges::transform(in_file, array.sharding->chunks, in_file.begin(), std::multiplies{});
      }
      return {{"node_type", "array"},
              {"data_type", name_of(array.stored.type)},
              {"codecs", codecs},
              {"chunk_grid", configured("regular", {{"chunk_shape", along(array.axes, in_file)}})},
              {"chunk_key_encoding", configured("default", {{"separator", "/"}})},
              {"dimension_names", along<char const*>(array.axes, {"t", "c", "z", "y", "x"})}};
    }

    json fields_in_v2(ZarrLayout const& array) {
      auto const type = array.stored.type;
      return {{"chunks", along(array.axes, array.chunk_shape())},
              {"dtype", fmt::format("{}{}", size_of(type) == 1 ? '|' : '<', type_code(type))},
              {"compressor", compressor_in_v2(array.codec)},
              {"filters", nullptr},
              {"order", "C"},
              {"dimension_separator", "/"}};
    }
  }  // namespace

  void write_array_metadata(ZarrLayout const& array, int format) {
    auto const& pieces = array.stored.pieces;
    auto document = format == 2 ? fields_in_v2(array) : fields_in_v3(array);
    document.update({{"zarr_format", format},
                     {"fill_value", 0},
                     {"shape", along(array.axes, AlongAxes{pieces.times, array.stored.channels, pieces.planes,
                                                           pieces.height, pieces.width})}});
    write_file(array.folder / (format == 2 ? ".zarray" : "zarr.json"), metadata_text(document));
  }
}  // namespace sluice::slide
