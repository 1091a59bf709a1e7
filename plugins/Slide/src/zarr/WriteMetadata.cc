#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/Slide/src/zarr/OmeZarr.h"
#include "plugins/Slide/src/zarr/StoreFolder.h"

namespace sluice::slide {
  namespace {
    namespace fs = std::filesystem;
    using nlohmann::json;

    void write_json(fs::path const& path, json const& document) { write_file(path, document.dump(2) + '\n'); }

    /// `values` are for all of "tczyx".
    template <class T>
    json along(std::string const& axes, std::array<T, 5> const& values) {
      auto list = json::array();
      for (char const axis : axes) list.push_back(values.at(std::string_view("tczyx").find(axis)));
      return list;
    }

    json compressor_in_v2(Codec codec) {
      if (codec == Codec::none) return nullptr;
      if (codec == Codec::zstd) return {{"id", "zstd"}, {"level", zstd_level}};
      return {{"id", "blosc"}, {"cname", "lz4"}, {"clevel", blosc_level}, {"shuffle", 1}, {"blocksize", 0}};
    }

    json codecs_in_v3(ZarrArray const& array) {
      auto codecs = json::array();
      auto const add = [&](char const* name, json configuration) {
        codecs.push_back({{"name", name}, {"configuration", std::move(configuration)}});
      };
      add("bytes", {{"endian", "little"}});
      if (array.codec == Codec::zstd) add("zstd", {{"level", zstd_level}, {"checksum", false}});
      if (array.codec == Codec::blosc) {
        add("blosc", {{"cname", "lz4"},
                      {"clevel", blosc_level},
                      {"shuffle", "shuffle"},
                      {"typesize", size_of(array.stored.type)},
                      {"blocksize", 0}});
      }
      return codecs;
    }

    void write_array(ZarrArray const& array, int format) {
      auto const& [pieces, type, channels, piece_channels, is_interleaved] = array.stored;
      auto const chunks = along<Index>(array.axes, {1, piece_channels, 1, pieces.tile_height, pieces.tile_width});
      json document{{"zarr_format", format},
                    {"fill_value", 0},
                    {"shape", along<std::int64_t>(
                                  array.axes, {pieces.times, channels, pieces.planes, pieces.height, pieces.width})}};
      if (format == 2) {
        document.update({{"chunks", chunks},
                         {"dtype", fmt::format("{}{}", size_of(type) == 1 ? '|' : '<', type_code(type))},
                         {"compressor", compressor_in_v2(array.codec)},
                         {"filters", nullptr},
                         {"order", "C"},
                         {"dimension_separator", "/"}});
        return write_json(array.folder / ".zarray", document);
      }
      document.update({{"node_type", "array"},
                       {"data_type", name_of(type)},
                       {"codecs", codecs_in_v3(array)},
                       {"chunk_grid", {{"name", "regular"}, {"configuration", {{"chunk_shape", chunks}}}}},
                       {"chunk_key_encoding", {{"name", "default"}, {"configuration", {{"separator", "/"}}}}},
                       {"dimension_names", along<char const*>(array.axes, {"t", "c", "z", "y", "x"})}});
      write_json(array.folder / "zarr.json", document);
    }

    void write_group(fs::path const& folder, json attributes, int format) {
      if (format == 2) {
        write_json(folder / ".zattrs", attributes);
        return write_json(folder / ".zgroup", {{"zarr_format", 2}});
      }
      attributes["version"] = "0.5";
      write_json(folder / "zarr.json",
                 {{"zarr_format", 3}, {"node_type", "group"}, {"attributes", {{"ome", attributes}}}});
    }

    json space_axis(char const* name, double pixel_size) {
      json axis{{"name", name}, {"type", "space"}};
      if (pixel_size > 0) axis["unit"] = "micrometer";
      return axis;
    }

    json dataset_of(ZarrArray const& full, std::size_t level, bool are_labels) {
      auto const known = [](double size) { return size > 0 ? size : 1; };
      auto const& size = full.stored.pieces.pixel_size;
      auto const factor = std::ldexp(1.0, static_cast<int>(level));
      auto steps = json::array();
      steps.push_back(
          {{"type", "scale"},
           {"scale", along<double>(full.axes, {1, 1, known(size.z), factor * known(size.y), factor * known(size.x)})}});
      // A mean lies at the centre of its pixels, and a label at the first of them.
      if (auto const shift = (factor - 1) / 2; level > 0 && !are_labels) {
        steps.push_back(
            {{"type", "translation"},
             {"translation", along<double>(full.axes, {0, 0, 0, shift * known(size.y), shift * known(size.x)})}});
      }
      return {{"path", std::to_string(level)}, {"coordinateTransformations", steps}};
    }
  }  // namespace

  std::string type_code(ColumnType type) { return fmt::format("{}{}", name_of(type).front(), size_of(type)); }

  void write_zarr_metadata(fs::path const& store, std::vector<ZarrArray> const& levels, int format, bool are_labels) {
    auto const& full = levels.front();
    auto const& size = full.stored.pieces.pixel_size;
    json image{{"name", ""},
               {"type", are_labels ? "nearest" : "mean"},
               {"axes",
                along<json>(full.axes, {json{{"name", "t"}, {"type", "time"}}, json{{"name", "c"}, {"type", "channel"}},
                                        space_axis("z", size.z), space_axis("y", size.y), space_axis("x", size.x)})}};
    for (std::size_t level = 0; level < levels.size(); ++level) {
      write_array(levels[level], format);
      image["datasets"].push_back(dataset_of(full, level, are_labels));
    }
    if (format == 2) image["version"] = "0.4";
    json attributes{{"multiscales", json::array({image})}};
    if (are_labels) attributes["image-label"] = {{"version", format == 2 ? "0.4" : "0.5"}};
    write_group(store, attributes, format);
  }

  void list_among_labels(fs::path const& store, int format) {
    auto const folder = store.parent_path();
    if (folder.filename() != "labels") return;
    std::vector<std::string> names;
    for (auto const& entry : fs::directory_iterator(folder)) {
      if (fs::exists(entry.path() / (format == 2 ? ".zgroup" : "zarr.json"))) names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    write_group(folder, {{"labels", names}}, format);
  }
}  // namespace sluice::slide
