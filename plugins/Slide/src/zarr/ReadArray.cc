#include "plugins/Slide/src/zarr/ReadArray.h"

#include <fmt/ranges.h>

#include <cstring>
#include <map>

#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/Text.h"
#include "plugins/Slide/src/zarr/JsonFile.h"
#include "plugins/Slide/src/zarr/OmeZarr.h"

namespace sluice::slide {
  namespace {
    namespace fs = std::filesystem;
    using nlohmann::json;

    [[noreturn]] void refuse(std::string_view what, json const& which) {
      throw Error("the {} {} is not supported", what,
                  excerpt(which.is_string() ? which.get<std::string>() : which.dump()));
    }

    constexpr char const* how_to_name_axes = "name them with the reader's key `axes`, as in --set source.axes=";

    void check_axes(std::string const& axes, json const& shape) {
      auto const is_sound = [&](char axis) {
        return all_axes.find(axis) != std::string::npos && std::ranges::count(axes, axis) == 1;
      };
      if (!std::ranges::all_of(axes, is_sound) || !is_sound('x') || !is_sound('y')) {
        throw Error("its axes must be y, x and any of t, c and z; {}cyx", how_to_name_axes);
      }
      if (shape.size() != axes.size()) throw Error("its shape of {} axes does not fit the axes {}", shape.size(), axes);
    }

    /// For an array that does not name them.
    std::string usual_axes(json const& shape) {
      constexpr std::array<char const*, 6> by_count{"", "", "yx", "cyx", "czyx", "tczyx"};
      std::string axes = shape.size() < by_count.size() ? by_count.at(shape.size()) : "";
      constexpr int most_colours = 4;
      if (axes.size() > 2 && shape.back() <= most_colours && shape[axes.size() - 2] > most_colours) {
        auto interleaved = axes;
        std::erase(interleaved, 'c');
        throw Error("it does not name its axes, and with the shape {} the last may be x or the colours; {}{}c or {}",
                    fmt::join(shape.get<std::vector<std::int64_t>>(), " x "), how_to_name_axes, interleaved, axes);
      }
      return axes;
    }

    /// As xarray writes them.
    std::string axes_in_v2(fs::path const& attributes) {
      if (!fs::exists(attributes)) return {};
      return with_json(attributes,
                       [](json const& document) { return letters_of(document.value("_ARRAY_DIMENSIONS", json())); });
    }

    /// 1 along an axis that the array lacks.
    AlongAxes along_all(std::string const& axes, json const& lengths) {
      if (lengths.size() != axes.size()) throw Error("its chunks do not fit its shape");
      AlongAxes all{1, 1, 1, 1, 1};
      for (std::size_t axis = 0; axis < axes.size(); ++axis) all.at(all_axes.find(axes[axis])) = lengths[axis];
      return all;
    }

    void read_shape(ZarrLayout& array, json const& shape, json const& chunks) {
      if (array.axes.empty()) array.axes = usual_axes(shape);
      check_axes(array.axes, shape);
      array.order = array.axes;
      auto const side = [](std::int64_t length) {
        return static_cast<Index>(std::clamp<std::int64_t>(length, 0, max_index));
      };
      auto const [times, channels, planes, height, width] = along_all(array.axes, shape);
      auto const chunk = along_all(array.axes, chunks);
      array.stored.pieces = {width, height, side(planes), side(times), side(chunk[4]), side(chunk[3])};
      array.stored.channels = side(channels);
      array.stored.piece_channels = side(chunk[1]);
      array.stored.check("chunk");
      array.chunk_times = side(chunk[0]);
      array.chunk_planes = side(chunk[2]);
      auto const depth = std::uint64_t{1} * array.chunk_times * array.chunk_planes;
      if (depth == 0 || depth > most_piece_bytes / array.stored.piece_bytes())
        throw Error("its chunks are empty, or past the limit of 1 GiB");
    }

    void read_fill(ZarrLayout& array, json const& fill) {
      if (fill.is_string() && fill.get<std::string>().starts_with("0x")) {
        auto const bits = std::strtoull(fill.get<std::string>().c_str(), nullptr, 16);
        return void(std::memcpy(array.fill.data(), &bits, sizeof bits));
      }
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
      if (name == "bool" || name == "b1") return ColumnType::uint8;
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

    void read_v2(ZarrLayout& array, json const& document) {
      auto const type = document.at("dtype").get<std::string>();
      array.stored.type = type_named(type.substr(min<std::size_t>(type.size(), 1)), type_code);
      array.is_big_endian = type.starts_with('>');
      if (!document.value("filters", json()).empty()) refuse("filter", document["filters"].at(0).at("id"));
      array.codec = document.at("compressor").is_null() ? Codec::none : codec_named(document["compressor"].at("id"));
      array.key_separator = separator_named(document.value("dimension_separator", json(".")));
      read_shape(array, document.at("shape"), document.at("chunks"));
      if (document.at("order") == "F") std::ranges::reverse(array.order);
    }

    json name_of_codec(json const& codec) { return codec.is_string() ? codec : codec.at("name"); }

    bool is_big_endian(json const& codec) {
      return codec.is_object() && codec.value("/configuration/endian"_json_pointer, "little") == "big";
    }

    /// They are `bytes`, perhaps after `transpose`, and perhaps before a compressor and a checksum.
    void read_codecs(ZarrLayout& array, json const& codecs) {
      auto next = codecs.begin();
      auto const is_next = [&](char const* name) { return next != codecs.end() && name_of_codec(*next) == name; };
      if (is_next("transpose")) {
        array.order.clear();
        for (std::size_t const axis : next++->at("configuration").at("order"))
          array.order += axis < array.axes.size() ? array.axes[axis] : '?';
        if (!std::ranges::is_permutation(array.order, array.axes))
          throw Error("its codec transpose does not fit its axes");
      }
      if (!is_next("bytes")) refuse("codec", next == codecs.end() ? codecs : name_of_codec(*next));
      array.is_big_endian = is_big_endian(*next++);
      array.codec = next == codecs.end() || is_next("crc32c") ? Codec::none : codec_named(name_of_codec(*next++));
      array.has_checksum = is_next("crc32c");
      if (array.has_checksum) ++next;
      if (next != codecs.end()) refuse("further codec", name_of_codec(*next));
    }

    Sharding read_sharding(ZarrLayout const& array, json const& shard_shape, json const& settings) {
      constexpr std::int64_t most_slots = 1 << 24;
      Sharding sharding{along_all(array.axes, shard_shape), settings.value("index_location", "end") == "start"};
      std::int64_t slots = 1;
      for (std::size_t axis = 0; axis < all_axes.size(); ++axis) {
        auto& count = sharding.chunks.at(axis);
        auto const side = array.chunk_shape().at(axis);
        if (count < side || count % side != 0) throw Error("its shards do not hold whole chunks");
        count /= side;
        if (count > most_slots / slots) throw Error("a shard is past the limit of {} chunks", most_slots);
        slots *= count;
      }
      auto const& codecs = settings.at("index_codecs");
      sharding.has_checksum = codecs.size() == 2 && name_of_codec(codecs[1]) == "crc32c";
      if (name_of_codec(codecs.at(0)) != "bytes" || is_big_endian(codecs[0]) ||
          codecs.size() != (sharding.has_checksum ? 2 : 1)) {
        refuse("coding of the shards' index", codecs);
      }
      return sharding;
    }

    void read_v3(ZarrLayout& array, json const& document) {
      array.stored.type =
          type_named(document.at("data_type").get<std::string>(), [](ColumnType type) { return name_of(type); });
      if (!document.value("storage_transformers", json()).empty())
        refuse("storage transformer", document["storage_transformers"]);
      auto const& keys = document.at("chunk_key_encoding");
      bool const is_own = keys.at("name") == "default";
      if (!is_own && keys["name"] != "v2") refuse("naming of chunks", keys["name"]);
      array.key_start = is_own ? "c" : "";
      array.key_separator = separator_named(keys.value("/configuration/separator"_json_pointer, is_own ? "/" : "."));
      auto const& in_file = document.at("/chunk_grid/configuration/chunk_shape"_json_pointer);
      auto const& codecs = document.at("codecs");
      bool const has_shards = codecs.size() == 1 && name_of_codec(codecs[0]) == "sharding_indexed";
      auto const& coding = has_shards ? codecs[0].at("configuration") : document;
      read_shape(array, document.at("shape"), has_shards ? coding.at("chunk_shape") : in_file);
      read_codecs(array, coding.at("codecs"));
      if (has_shards) array.sharding = read_sharding(array, in_file, coding);
    }
  }  // namespace

  std::string letters_of(json const& axes) {
    std::map<std::string, char> const words{{"channel", 'c'}, {"channels", 'c'}, {"band", 'c'},
                                            {"rgb", 'c'},     {"s", 'c'},        {"time", 't'}};
    std::string letters;
    for (auto const& axis : axes) {
      auto const name =
          lower_case(axis.is_null() ? "" : (axis.is_string() ? axis : axis.at("name")).get<std::string>());
      auto const word = words.find(words.contains(name) || !axis.is_object() ? name : axis.value("type", ""));
      letters += word != words.end() ? word->second : name.size() == 1 ? name[0] : '?';
    }
    return std::ranges::all_of(axes, &json::is_null) ? "" : letters;
  }

  ZarrLayout read_array_layout(fs::path const& folder, std::string const& axes) {
    bool const is_v3 = fs::exists(folder / "zarr.json");
    auto const metadata = folder / (is_v3 ? "zarr.json" : ".zarray");
    return with_json(metadata, [&](json const& document) {
      ZarrLayout array;
      array.metadata = metadata;
      array.folder = folder;
      array.axes = !axes.empty() ? axes
                   : is_v3       ? letters_of(document.value("dimension_names", json()))
                                 : axes_in_v2(folder / ".zattrs");
      (is_v3 ? read_v3 : read_v2)(array, document);
      read_fill(array, document.value("fill_value", json()));
      return array;
    });
  }
}  // namespace sluice::slide
