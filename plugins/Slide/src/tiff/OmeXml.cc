#include "plugins/Slide/src/tiff/OmeXml.h"

#include <algorithm>
#include <map>
#include <set>

#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"
#include "plugins/Slide/src/Colours.h"
#include "plugins/Slide/src/Units.h"
#include "plugins/Slide/src/tiff/Xml.h"

namespace sluice::slide {
  namespace {
    namespace fs = std::filesystem;

    XmlElement const& first_child(XmlElement const& parent, std::string_view name) {
      auto const found = children(parent, name);
      if (found.empty()) throw Error("its OME-XML has no {}", name);
      return *found.front();
    }

    double number(XmlElement const& element, std::string const& name, double otherwise) {
      auto const text = attribute(element, name);
      if (text.empty()) return otherwise;
      if (auto const found = leading_number(text)) return *found;
      throw Error("in its OME-XML, {} is no number", name);
    }

    std::int64_t whole_number(XmlElement const& element, std::string const& name, Index otherwise) {
      return saturating_cast<Index>(number(element, name, otherwise));
    }

    /// The files of one data set, which name each other by UUID and by their names.
    class FileSet {
     public:
      explicit FileSet(std::vector<TiffPage> const& own)
          : own_(own), path_(own.front().file->path), document_(parse_xml(*own.front().description, "OME-XML")) {
        own_uuid_ = attribute(ome(), "UUID");
        if (auto const link = children(ome(), "BinaryOnly"); !link.empty()) {
          auto const name = attribute(*link.front(), "MetadataFile");
          document_ = parse_xml(
              name.ends_with(".ome") || name.ends_with(".xml") ? text_of(name) : *pages_of(name).front().description,
              "OME-XML");
        }
        // A file that was renamed, and has no UUID, can only mean itself if it names no other.
        std::set<std::string> named;
        for (auto const* const image : children(ome(), "Image")) {
          for (auto const* const data : children(first_child(*image, "Pixels"), "TiffData")) {
            auto const uuid = children(*data, "UUID");
            named.insert(uuid.empty() ? "" : uuid.front()->data() + attribute(*uuid.front(), "FileName"));
          }
        }
        is_alone_ = own_uuid_.empty() && named.size() == 1;
      }

      XmlElement const& ome() const { return first_child(document_, "OME"); }

      /// Those of the file that an element `TiffData` names.
      std::vector<TiffPage> const& pages_for(XmlElement const& data) {
        auto const uuid = children(data, "UUID");
        if (uuid.empty() || is_alone_) return own_;
        auto const& wanted = uuid.front()->data();
        if (!wanted.empty() && wanted == own_uuid_) return own_;
        auto const name = attribute(*uuid.front(), "FileName");
        auto const& pages = pages_of(name);
        // Parsing the whole XML of each file would take quadratic time.
        auto const start = std::string_view(*pages.front().description).substr(0, 2000);
        auto const root = start.substr(0, start.find('>', start.find("/Schemas/OME")));
        auto const at = root.find(" UUID=\"");
        if (at != std::string_view::npos && !wanted.empty() && !root.substr(at + 7).starts_with(wanted + '"')) {
          throw Error("the file {} beside it has another UUID than its OME-XML names, so it belongs to another image",
                      excerpt(name));
        }
        return pages;
      }

     private:
      fs::path beside(std::string const& name) const {
        if (name.empty() || fs::path(name).is_absolute() || std::ranges::count(fs::path(name), "..") > 0) {
          throw Error("its OME-XML names the file {}, which lies outside its folder", excerpt(name));
        }
        auto path = path_.parent_path() / name;
        if (std::error_code missing; !fs::is_regular_file(path, missing)) {
          throw Error("it is a part of an OME-TIFF in several files, of which {} is missing", excerpt(name));
        }
        return path;
      }

      std::string text_of(std::string const& name) const {
        auto text = read_whole(beside(name), most_piece_bytes);
        if (!text) throw Error("cannot read {}: {}", excerpt(name), system_failure());
        return std::move(*text);
      }

      std::vector<TiffPage> const& pages_of(std::string const& name) {
        if (name == path_.filename()) return own_;
        if (auto const found = others_.find(name); found != others_.end()) return found->second;
        auto const path = beside(name);
        return others_[name] = naming_file(path, [&] { return read_pages(path); });
      }

      std::vector<TiffPage> const& own_;
      fs::path path_;
      XmlElement document_;
      std::string own_uuid_;
      bool is_alone_ = false;
      std::map<std::string, std::vector<TiffPage>> others_;
    };

    /// The fastest comes first.
    std::vector<TiffSeries::Axis> axes_of(XmlElement const& pixels, Index samples) {
      auto const order = attribute(pixels, "DimensionOrder", "XYCZT");
      if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYCZT"))) {
        throw Error("its OME-XML has no valid DimensionOrder");
      }
      std::vector<TiffSeries::Axis> axes;
      for (char const letter : order.substr(2)) {
        auto const size = whole_number(pixels, std::string("Size") + letter, 1);
        axes.push_back({letter, max<std::int64_t>(letter == 'C' ? size / samples : size, 1)});
      }
      return axes;
    }

    std::int64_t first_plane_of(XmlElement const& data, std::span<TiffSeries::Axis const> axes) {
      std::int64_t plane = 0;
      for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
        auto const first = whole_number(data, std::string("First") + axis->letter, 0);
        if (first < 0 || first >= axis->size) throw Error("its OME-XML names a plane outside the image");
        plane = plane * axis->size + first;
      }
      return plane;
    }

    void place_pages(TiffSeries& series, XmlElement const& pixels, FileSet& files) {
      XmlElement const all_pages;
      auto blocks = children(pixels, "TiffData");
      if (blocks.empty()) blocks.push_back(&all_pages);
      auto const page = [&](XmlElement const& data, std::int64_t later) -> TiffPage const& {
        auto const& pages = files.pages_for(data);
        auto const place = whole_number(data, "IFD", 0) + later;
        if (place < 0 || place >= std::ssize(pages)) throw Error("its OME-XML names page {}, which it lacks", place);
        return pages[place];
      };
      auto const axes = axes_of(pixels, max<Index>(page(*blocks[0], 0).samples, 1));
      std::int64_t planes = 1;
      for (auto const& axis : axes) {
        planes *= axis.size;
        if (std::cmp_greater(planes, most_planes)) throw Error("it is past the limit of {} planes", most_planes);
      }
      std::vector<TiffPage const*> placed(planes);
      for (auto const* const data : blocks) {
        auto const first = first_plane_of(*data, axes);
        auto const usual = attribute(*data, "IFD").empty() ? static_cast<Index>(files.pages_for(*data).size()) : 1;
        auto const count =
            whole_number(*data, attribute(*data, "NumPlanes").empty() ? "PlaneCount" : "NumPlanes", usual);
        for (std::int64_t i = 0; i < min<std::int64_t>(count > 0 ? count : usual, planes - first); ++i)
          placed[first + i] = &page(*data, i);
      }
      if (std::ranges::count(placed, nullptr) > 0)
        throw Error("its OME-XML gives some of its {} planes no page", planes);
      auto& pages = series.levels.emplace_back();
      for (auto const* const found : placed) pages.push_back(*found);
      series.set_axes(axes);
    }

    void describe(TiffSeries& series, XmlElement const& pixels) {
      auto const size = [&](std::string const& name) {
        return sound_size(in_micrometres(number(pixels, name, 0), attribute(pixels, name + "Unit", "µm")));
      };
      series.pixel_size = {size("PhysicalSizeX"), size("PhysicalSizeY"), size("PhysicalSizeZ")};
      series.frame_seconds =
          sound_size(in_seconds(number(pixels, "TimeIncrement", 0), attribute(pixels, "TimeIncrementUnit", "s")));
      series.significant_bits = static_cast<int>(whole_number(pixels, "SignificantBits", 0));
      for (auto const* const element : children(pixels, "Channel")) {
        auto& channel =
            series.channels.emplace_back(ImageChannel{attribute(*element, "Name", attribute(*element, "Fluor"))});
        if (attribute(*element, "Color").empty()) continue;
        // RGBA, which most programs write as a signed number.
        channel.colour = rgb_from_bits(
            static_cast<std::uint32_t>(saturating_cast<std::int64_t>(number(*element, "Color", 0))) >> 8U);
      }
    }
  }  // namespace

  bool is_ome_xml(std::string_view description) {
    return description.find("openmicroscopy.org/Schemas/OME") != std::string_view::npos &&
           (description.find("<OME") != std::string_view::npos || description.find(":OME ") != std::string_view::npos);
  }

  std::vector<TiffSeries> ome_series(std::vector<TiffPage> const& pages) {
    FileSet files(pages);
    std::vector<TiffSeries> all;
    std::size_t planes = 0;
    for (auto const* const image : children(files.ome(), "Image")) {
      auto const& pixels = first_child(*image, "Pixels");
      // Only the first image may leave it unsaid where its pages are.
      if (!all.empty() && children(pixels, "TiffData").empty()) continue;
      auto const name = attribute(*image, "Name");
      auto& series = all.emplace_back(TiffSeries{{}, name, names_associated_image(name)});
      try {
        describe(series, pixels);
        place_pages(series, pixels, files);
      } catch (Error const& error) {
        series.failure = error.what();
      }
      planes += series.levels.empty() ? 0 : series.levels.front().size();
      if (planes > most_planes) throw Error("it is past the limit of {} planes", most_planes);
    }
    if (all.empty()) throw Error("its OME-XML has no Image");
    return all;
  }
}  // namespace sluice::slide
