#include "plugins/Slide/src/tiff/Qptiff.h"

#include <sstream>

#include "plugins/Slide/src/tiff/Xml.h"

namespace sluice::slide {
  namespace {
    constexpr std::string_view root = "PerkinElmer-QPI-ImageDescription";

    XmlElement parsed(std::string_view description) {
      return parse_xml(description, "QPTIFF description").get_child(std::string(root), {});
    }

    /// From text like "255,128,0".
    std::optional<Rgb> colour_of(std::string const& text) {
      std::istringstream parts(text);
      Rgb colour{};
      for (auto& part : colour) {
        unsigned value = 0;
        if (!(parts >> value) || value > 255) return std::nullopt;
        parts.ignore();
        part = static_cast<std::uint8_t>(value);
      }
      return colour;
    }
  }  // namespace

  bool is_qptiff(std::string_view description) {
    return description.substr(0, 200).find(root) != std::string_view::npos;
  }

  std::string qptiff_role(std::string_view description) {
    auto const type = parsed(description).get("ImageType", "");
    return names_associated_image(type) ? type : "";
  }

  bool is_qptiff_level(std::string_view description) {
    return is_qptiff(description) && parsed(description).get("ImageType", "") == "ReducedResolution";
  }

  void describe_qptiff(TiffSeries& series) {
    series.planes = 1;
    for (auto const& page : series.levels.front()) {
      auto const fields = is_qptiff(*page.description) ? parsed(*page.description) : XmlElement();
      auto& channel = series.channels.emplace_back(ImageChannel{"", colour_of(fields.get("Color", ""))});
      // `Name` is the dye's, which a run of several cycles uses again and again.
      for (auto const* const key : {"Biomarker.Name", "Biomarker", "Name"}) {
        if (channel.name.empty()) channel.name = fields.get(key, "");
      }
    }
  }
}  // namespace sluice::slide
