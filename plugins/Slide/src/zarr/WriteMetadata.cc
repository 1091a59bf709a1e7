#include <nlohmann/json.hpp>

#include <map>
#include <set>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/OutputFile.h"
#include "plugins/Slide/src/zarr/JsonFile.h"
#include "plugins/Slide/src/zarr/OmeZarr.h"
#include "plugins/Slide/src/zarr/StoreFolder.h"

namespace sluice::slide {
  namespace {
    namespace fs = std::filesystem;
    using nlohmann::json;

    void write_json(fs::path const& path, json const& document) { write_file(path, metadata_text(document)); }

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

    /// The files of a group by their names, with `attributes` added to those that it has in `folder`.
    std::map<std::string, json> group_documents(fs::path const& folder, json const& attributes, int format) {
      std::map<std::string, json> documents;
      auto const load = [&](char const* name, json const& otherwise) -> json& {
        auto const as_object = [](json const& document) { return json(document.get<json::object_t>()); };
        return documents[name] = fs::exists(folder / name) ? with_json(folder / name, as_object) : otherwise;
      };
      if (format == 2) {
        load(".zgroup", {{"zarr_format", 2}});
        load(".zattrs", json::object()).update(attributes);
      } else {
        auto& ome = load("zarr.json", {{"zarr_format", 3}, {"node_type", "group"}})["attributes"]["ome"];
        ome.update(attributes);
        ome.emplace("version", "0.5");
      }
      return documents;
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
    for (auto const& [name, document] : group_documents(store, attributes, format)) write_json(store / name, document);
  }

  void list_among_labels(fs::path const& store, int format, Publication& publication) {
    auto const folder = store.parent_path();
    if (folder.filename() != "labels") return;
    publication.add_index(folder, [folder, format, &publication](std::vector<std::string> const& added) {
      std::set names(added.begin(), added.end());
      for (auto const& entry : fs::directory_iterator(folder)) {
        if (fs::exists(entry.path() / (format == 2 ? ".zgroup" : "zarr.json"))) names.insert(entry.path().filename());
      }
      auto documents = group_documents(folder, json::object(), format);
      auto& listed =
          format == 2 ? documents[".zattrs"]["labels"] : documents["zarr.json"]["attributes"]["ome"]["labels"];
      // Other programs list labels that lie deeper, such as "original/0".
      for (auto const& name : listed) {
        if (fs::exists(folder / name.get<std::string>())) names.insert(name.get<std::string>());
      }
      listed = names;
      for (auto const& [name, document] : documents) {
        OutputFile file(folder / name);
        file.write(metadata_text(document));
        file.stage(publication);
      }
    });
  }
}  // namespace sluice::slide
