#include <cstring>
#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "plugins/Slide/src/Micrometres.h"
#include "plugins/Slide/src/zarr/JsonFile.h"
#include "plugins/Slide/src/zarr/OmeZarr.h"

namespace sluice::slide {
  namespace {
    namespace fs = std::filesystem;
    using nlohmann::json;

    constexpr std::string_view all_axes = "tczyx";

    [[noreturn]] void refuse(std::string_view what, json const& which) {
      throw Error("the {} {} is not supported", what,
                  excerpt(which.is_string() ? which.get<std::string>() : which.dump()));
    }

    void check_axes(std::string const& axes) {
      std::size_t after = 0;
      for (char const axis : axes) {
        after = all_axes.find(axis, after) + 1;
        if (after == 0) break;
      }
      if (after == 0 || !axes.ends_with("yx"))
        throw Error("its axes must be some of t, c and z, in that order, and then y and x");
    }

    std::string letters_of(json const& axes) {
      std::string letters;
      for (auto const& axis : axes) {
        auto const name = axis.is_null() ? "" : (axis.is_string() ? axis : axis.at("name")).get<std::string>();
        letters += name.size() == 1 ? static_cast<char>(std::tolower(static_cast<unsigned char>(name[0]))) : '?';
      }
      return letters;
    }

    /// As xarray writes them.
    std::string axes_in_v2(fs::path const& attributes) {
      if (!fs::exists(attributes)) return {};
      return with_json(attributes,
                       [](json const& document) { return letters_of(document.value("_ARRAY_DIMENSIONS", json())); });
    }

    std::vector<ZarrLevel> levels_in(fs::path const& store, json const& image) {
      auto const listed = image.value("axes", json::array());
      auto const axes = letters_of(listed);
      std::vector<ZarrLevel> levels;
      for (auto const& dataset : image.at("datasets")) {
        auto const size = [&](char axis) {
          auto const place = axes.find(axis);
          if (place == std::string::npos || !listed[place].contains("unit")) return 0.0;
          double scale = 1;
          for (auto const* const owner : {&image, &dataset}) {
            for (auto const& step : owner->value("coordinateTransformations", json::array())) {
              if (step.contains("scale")) scale *= step["scale"].at(place).get<double>();
            }
          }
          return in_micrometres(scale, listed[place]["unit"].get<std::string>());
        };
        fs::path const path = dataset.at("path").get<std::string>();
        if (path.is_absolute() || std::ranges::count(path, "..") > 0) throw Error("a level lies outside the store");
        levels.push_back({store / path, axes, {size('x'), size('y'), size('z')}});
      }
      if (levels.empty()) throw Error("it lists no level");
      return levels;
    }

    void read_shape(ZarrArray& array, json const& shape, json const& chunks) {
      constexpr std::array<char const*, 6> usual_axes{"", "", "yx", "cyx", "czyx", "tczyx"};
      if (array.axes.empty() && shape.size() < usual_axes.size()) array.axes = usual_axes[shape.size()];
      check_axes(array.axes);
      if (shape.size() != array.axes.size() || chunks.size() != shape.size())
        throw Error("its shape does not fit its axes");
      auto const length = [&](json const& lengths, char axis) {
        auto const place = array.axes.find(axis);
        return place == std::string::npos ? 1 : lengths.at(place).get<std::int64_t>();
      };
      auto const side = [&](json const& lengths, char axis) {
        return static_cast<Index>(std::clamp<std::int64_t>(length(lengths, axis), 0, max_index));
      };
      if (length(chunks, 't') != 1 || length(chunks, 'z') != 1)
        throw Error("chunks of several planes or times are not supported");
      array.stored.pieces = {length(shape, 'x'), length(shape, 'y'), side(shape, 'z'),
                             side(shape, 't'),   side(chunks, 'x'),  side(chunks, 'y')};
      array.stored.channels = side(shape, 'c');
      array.stored.piece_channels = side(chunks, 'c');
      array.stored.check("chunk");
    }

    void read_fill(ZarrArray& array, json const& fill) {
      visit_type(array.stored.type, [&]<class T>(std::type_identity<T>) {
        if constexpr (std::is_arithmetic_v<T>) {
          using Limits = std::numeric_limits<T>;
          T const value = fill.is_null()        ? T{}
                          : fill == "NaN"       ? Limits::quiet_NaN()
                          : fill == "Infinity"  ? Limits::infinity()
                          : fill == "-Infinity" ? static_cast<T>(-Limits::infinity())
                                                : fill.get<T>();
          std::memcpy(array.fill.data(), &value, sizeof value);
        }
      });
    }

    /// `spell` gives a type's name in the store.
    template <class Spell>
    ColumnType type_named(std::string const& name, Spell spell) {
      for (auto type = static_cast<int>(ColumnType::int8); type <= static_cast<int>(ColumnType::float64); ++type) {
        if (spell(static_cast<ColumnType>(type)) == name) return static_cast<ColumnType>(type);
      }
      refuse("type", name);
    }

    Codec codec_named(json const& name) {
      if (name == "blosc") return Codec::blosc;
      if (name == "zstd") return Codec::zstd;
      if (name == "gzip" || name == "zlib") return Codec::deflate;
      refuse("codec", name);
    }

    char separator_named(json const& name) {
      if (name != "/" && name != ".") refuse("separator", name);
      return name == "/" ? '/' : '.';
    }

    void read_v2(ZarrArray& array, json const& document) {
      auto const type = document.at("dtype").get<std::string>();
      array.stored.type = type_named(type.substr(min<std::size_t>(type.size(), 1)), type_code);
      array.is_big_endian = type.starts_with('>');
      if (document.at("order") != "C") refuse("order", document["order"]);
      if (!document.value("filters", json()).empty()) refuse("filter", document["filters"].at(0).at("id"));
      array.codec = document.at("compressor").is_null() ? Codec::none : codec_named(document["compressor"].at("id"));
      array.key_separator = separator_named(document.value("dimension_separator", json(".")));
      read_shape(array, document.at("shape"), document.at("chunks"));
    }

    void read_v3(ZarrArray& array, json const& document) {
      array.stored.type =
          type_named(document.at("data_type").get<std::string>(), [](ColumnType type) { return name_of(type); });
      auto const& codecs = document.at("codecs");
      if (codecs.at(0).at("name") != "bytes") refuse("codec", codecs[0]["name"]);
      if (codecs.size() > 2) refuse("further codec", codecs[2].at("name"));
      array.is_big_endian = codecs[0].value("/configuration/endian"_json_pointer, "little") == "big";
      array.codec = codecs.size() == 1 ? Codec::none : codec_named(codecs[1].at("name"));
      auto const& keys = document.at("chunk_key_encoding");
      bool const is_own = keys.at("name") == "default";
      if (!is_own && keys["name"] != "v2") refuse("naming of chunks", keys["name"]);
      array.key_start = is_own ? "c" : "";
      array.key_separator = separator_named(keys.value("/configuration/separator"_json_pointer, is_own ? "/" : "."));
      read_shape(array, document.at("shape"), document.at("/chunk_grid/configuration/chunk_shape"_json_pointer));
    }
  }  // namespace

  std::vector<ZarrLevel> find_zarr_levels(fs::path const& store) {
    std::vector<ZarrLevel> bare{{store, "", {}}};
    if (fs::exists(store / ".zarray")) return bare;
    bool const is_v3 = fs::exists(store / "zarr.json");
    if (!is_v3 && !fs::exists(store / ".zattrs")) {
      throw Error("{}: {}", store.string(), fs::exists(store) ? "it is not a Zarr image" : "there is no such folder");
    }
    return with_json(store / (is_v3 ? "zarr.json" : ".zattrs"), [&](json const& document) {
      if (is_v3 && document.at("node_type") == "array") return std::vector(bare);
      json::json_pointer const image(is_v3 ? "/attributes/ome/multiscales/0" : "/multiscales/0");
      if (!document.contains(image)) throw Error("it is a group without an OME image; name one of the folders in it");
      return levels_in(store, document.at(image));
    });
  }

  std::unique_ptr<StoredImage> open_zarr_level(ZarrLevel const& level) {
    bool const is_v3 = fs::exists(level.folder / "zarr.json");
    return with_json(level.folder / (is_v3 ? "zarr.json" : ".zarray"), [&](json const& document) {
      auto array = std::make_unique<ZarrArray>();
      array->folder = level.folder;
      array->axes = !level.axes.empty() ? level.axes
                    : is_v3             ? letters_of(document.value("dimension_names", json()))
                                        : axes_in_v2(level.folder / ".zattrs");
      (is_v3 ? read_v3 : read_v2)(*array, document);
      read_fill(*array, document.value("fill_value", json()));
      array->stored.pieces.pixel_size = level.pixel_size;
      return array;
    });
  }
}  // namespace sluice::slide
