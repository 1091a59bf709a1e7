#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "plugins/Slide/src/Colours.h"
#include "plugins/Slide/src/ImageFile.h"

namespace sluice::slide {
  namespace {
    std::string line(std::string_view key, std::string_view value) { return fmt::format("  {:<13}{}\n", key, value); }

    std::string describe_pixel_size(Tiling const& image) {
      auto const& [x, y, z] = image.pixel_size;
      if (x <= 0 || y <= 0) return "unknown";
      return fmt::format("{:g} x {:g}{} micrometres", x, y, z > 0 && image.planes > 1 ? fmt::format(" x {:g}", z) : "");
    }

    std::string describe_pixels(StoredImage const& image) {
      auto const& form = image.form();
      auto const& traits = image.traits();
      auto const& pieces = form.pieces;
      auto text = line("type", fmt::format("{}{}{}", name_of(form.type), traits.are_labels ? ", labels" : "",
                                           traits.white > 0 ? fmt::format(", up to {}", traits.white) : ""));
      text += line("pixel size", describe_pixel_size(pieces));
      if (auto const& place = pieces.placement; place.x.origin != 0 || place.y.origin != 0) {
        text += line("origin", fmt::format("{:g}, {:g}", place.x.origin, place.y.origin));
      }
      if (pieces.planes > 1) text += line("planes", std::to_string(pieces.planes));
      if (pieces.times > 1) {
        text += line("times",
                     fmt::format("{}{}", pieces.times,
                                 pieces.frame_seconds > 0 ? fmt::format(", every {:g} s", pieces.frame_seconds) : ""));
      }
      if (!traits.icc_profile.empty()) text += line("ICC profile", fmt::format("{} bytes", traits.icc_profile.size()));
      for (std::size_t number = 0; number < traits.channels.size(); ++number) {
        auto const& channel = traits.channels[number];
        text += line(fmt::format("channel {}", number), (channel.name.empty() ? "unnamed" : excerpt(channel.name)) +
                                                            (channel.colour ? ", #" + hex_of(*channel.colour) : ""));
      }
      return text;
    }

    std::string describe_levels(ListedImage const& image) {
      std::string text;
      for (std::size_t number = 0; number < image.levels.size(); ++number) {
        auto const key = fmt::format("level {}", number);
        try {
          auto const level = image.levels[number]();
          if (number == 0) text += describe_pixels(*level);
          text += line(key, fmt::format("{} x {} pixels", level->form().pieces.width, level->form().pieces.height));
        } catch (Error const& error) {
          text += line(key, fmt::format("cannot be read: {}", error.what()));
        }
      }
      return text;
    }
  }  // namespace

  std::string inspect_images(std::string const& path) {
    auto const file = naming_file(path, [&] { return list_images(path, {}); });
    auto text = fmt::format("{:<15}{}\n", "format", file.format);
    for (auto const& [key, value] : file.facts) text += fmt::format("{:<15}{}\n", key, value);
    if (!file.reservation.empty()) text += fmt::format("{:<15}it {}\n", "note", file.reservation);
    for (std::size_t number = 0; number < file.images.size(); ++number) {
      auto const& image = file.images[number];
      text += fmt::format("\nimage {}{}{}\n", number, image.name.empty() ? "" : ", " + excerpt(image.name),
                          image.is_associated ? ", read only if it is asked for" : "");
      text += describe_levels(image);
    }
    return text;
  }
}  // namespace sluice::slide
