#include "plugins/Slide/src/zarr/Rendering.h"

#include <algorithm>

#include "plugins/Slide/src/Colours.h"
#include "plugins/Slide/src/zarr/StoreFolder.h"
#include "plugins/Slide/src/zarr/WriteArray.h"
#include "plugins/Slide/src/zarr/ZarrArray.h"

namespace sluice::slide {
  namespace {
    using nlohmann::json;
    using Range = std::array<double, 2>;

    /// OME-Zarr has no place for a profile, so it is an array of bytes that an attribute of Sluice's own names.
    constexpr char const* profile_array = "icc_profile";

    /// Programs differ in what they leave out or set to null, and none of it changes a pixel.
    template <class T>
    std::optional<T> field(json const& object, char const* key) {
      if (!object.contains(key)) return std::nullopt;
      auto const& value = object[key];
      bool const fits = std::is_same_v<T, bool>   ? value.is_boolean()
                        : std::is_arithmetic_v<T> ? value.is_number()
                                                  : value.is_string();
      return fits ? std::optional(value.get<T>()) : std::nullopt;
    }

    void read_channels(ImageTraits& traits, json const& omero) {
      for (auto const& entry : member(omero, "channels")) {
        auto const& window = member(entry, "window");
        auto const start = field<double>(window, "start");
        auto const end = field<double>(window, "end");
        traits.channels.push_back({field<std::string>(entry, "label").value_or(""),
                                   rgb_from_hex(field<std::string>(entry, "color").value_or("")),
                                   start && end ? std::optional(Range{*start, *end}) : std::nullopt,
                                   field<bool>(entry, "inverted").value_or(false)});
      }
    }

    void read_palette(ImageTraits& traits, json const& labels) {
      constexpr double most_entries = 1 << 16;
      for (auto const& entry : member(labels, "colors")) {
        auto const value = field<double>(entry, "label-value").value_or(-1);
        auto const& rgba = member(entry, "rgba");
        if (value < 0 || value >= most_entries || !rgba.is_array()) continue;
        auto const place = static_cast<std::size_t>(value);
        traits.palette.resize(max(traits.palette.size(), place + 1));
        traits.palette[place] = rgba.get<Rgb>();
      }
    }

    /// Of each channel, in the middle plane of the smallest level.
    std::vector<Range> ranges_of(ZarrLayout const& smallest) {
      ZarrArray const array(smallest);
      std::vector<Range> ranges;
      for (Index group = 0; group < smallest.stored.groups(); ++group) {
        auto const more = ranges_in(array, {0, smallest.stored.pieces.planes / 2, group, 0, 0});
        ranges.insert(ranges.end(), more.begin(), more.end());
      }
      return ranges;
    }

    json omero_of(WrittenImage const& image) {
      constexpr std::array usual_colours{"FF0000", "00FF00", "0000FF", "00FFFF", "FF00FF", "FFFF00"};
      auto const& form = image.levels.front().stored;
      auto const& channels = image.traits.channels;
      auto const largest = largest_integer(form.type);
      auto const white = image.traits.white > 0 ? image.traits.white : largest;
      auto const ranges = ranges_of(image.levels.back());
      bool const has_colours =
          std::ranges::any_of(channels, [](auto const& channel) { return channel.colour.has_value(); });
      auto entries = json::array();
      for (std::size_t number = 0; number < channels.size(); ++number) {
        auto const& channel = channels[number];
        auto found = ranges[number][0] <= ranges[number][1] ? ranges[number] : Range{0, 0};
        if (found[0] == found[1]) found = {min(found[0], 0.0), found[1] > 0 ? found[1] : 1};
        // Most of the range of 16 bits is unused, and would show as black.
        auto window = form.type == ColumnType::uint8 ? Range{0, white} : found;
        if (auto const given = channel.window;
            given && (*given)[0] < (*given)[1] && std::isfinite((*given)[1] - (*given)[0]))
          window = *given;
        auto const lowest = largest == 0 ? found[0] : name_of(form.type).starts_with('u') ? 0 : -largest - 1;
        entries.push_back({{"label", channel.name.empty() ? fmt::format("Channel {}", number) : channel.name},
                           {"color", channel.colour         ? hex_of(*channel.colour)
                                     : channels.size() == 1 ? "FFFFFF"
                                                            : usual_colours.at(number % usual_colours.size())},
                           // Viewers blend only a few, and would tint a photograph with its alpha.
                           {"active", number < usual_colours.size() && (channel.colour || !has_colours || number == 0)},
                           {"inverted", channel.is_inverted},
                           {"window",
                            {{"min", min(lowest, window[0])},
                             {"max", max(white > 0 ? white : found[1], window[1])},
                             {"start", window[0]},
                             {"end", window[1]}}}});
      }
      return {{"channels", entries},
              {"rdefs", {{"model", "color"}, {"defaultT", 0}, {"defaultZ", form.pieces.planes / 2}}}};
    }

    json labels_of(WrittenImage const& image) {
      json labels{{"version", image.format == 2 ? "0.4" : "0.5"}};
      if (image.lies_in_image) labels["source"] = {{"image", "../../"}};
      auto const& palette = image.traits.palette;
      for (std::size_t value = 0; value < palette.size(); ++value) {
        // A palette fills its unused entries with black.
        if (value > 0 && palette[value] == Rgb{}) continue;
        auto const [red, green, blue] = palette[value];
        labels["colors"].push_back(
            {{"label-value", value}, {"rgba", {red, green, blue, value == 0 && image.lies_in_image ? 0 : 255}}});
      }
      return labels;
    }

    std::filesystem::path profile_chunk(Group const& group) {
      return group.folder / profile_array / (group.format == 3 ? "c/0" : "0");
    }
  }  // namespace

  ImageTraits read_rendering(Group const& group) {
    ImageTraits traits;
    read_channels(traits, member(group.ome(), "omero"));
    // The `max` of a window is only the end of a slider.
    traits.white = max(field<double>(member(group.attributes, "sluice"), "white").value_or(0), 0.0);
    traits.are_labels = group.ome().contains("image-label");
    read_palette(traits, member(group.ome(), "image-label"));
    if (member(member(group.attributes, "sluice"), "icc_profile") == profile_array) {
      // A program that copies the image may copy this attribute without the array.
      traits.icc_profile = read_whole(profile_chunk(group), most_piece_bytes).value_or("");
    }
    return traits;
  }

  void add_rendering(Group& group, WrittenImage const& image) {
    if (image.traits.are_labels) return group.update_ome({{"image-label", labels_of(image)}});
    group.update_ome({{"omero", omero_of(image)}});
    if (auto const white = image.traits.white;
        white > 0 && white != largest_integer(image.levels.front().stored.type)) {
      group.attributes["sluice"]["white"] = white;
    }
    auto const& profile = image.traits.icc_profile;
    if (profile.empty()) return;
    group.attributes["sluice"]["icc_profile"] = profile_array;
    ZarrLayout bytes;
    bytes.folder = group.folder / profile_array;
    bytes.stored.pieces = {std::ssize(profile), 1, 1, 1, static_cast<Index>(profile.size()), 1};
    bytes.axes = "x";
    bytes.codec = Codec::none;
    write_array_metadata(bytes, group.format);
    write_file(profile_chunk(group), profile);
  }
}  // namespace sluice::slide
