#include "plugins/Slide/src/tiff/OmeXml.h"

#include <algorithm>
#include <boost/property_tree/xml_parser.hpp>
#include <charconv>
#include <map>
#include <set>
#include <sstream>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/Slide/src/Micrometres.h"

namespace sluice::slide {
  namespace {
    using Element = boost::property_tree::ptree;

    constexpr char const* several_files = "an OME-TIFF that is spread over several files is not supported";

    /// Whatever their namespace.
    std::vector<Element const*> children(Element const& parent, std::string_view name) {
      std::vector<Element const*> found;
      for (auto const& [key, child] : parent) {
        if (std::string_view(key).substr(key.find(':') + 1) == name) found.push_back(&child);
      }
      return found;
    }

    Element const& first_child(Element const& parent, std::string_view name) {
      auto const found = children(parent, name);
      if (found.empty()) throw Error("its OME-XML has no {}", name);
      return *found.front();
    }

    template <class T>
    T attribute(Element const& element, std::string const& name, T const& otherwise) {
      auto const found = element.get_child_optional("<xmlattr>." + name);
      if (!found) return otherwise;
      auto const& text = found->data();
      if constexpr (std::is_arithmetic_v<T>) {
        T number{};
        if (std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc()) return number;
        throw Error("in its OME-XML, {} is no number", name);
      } else {
        return text;
      }
    }

    /// Its parser would overflow the stack.
    void check_depth(std::string_view xml) {
      constexpr int deepest = 200;
      int depth = 0;
      for (std::size_t i = 0; i + 1 < xml.size(); ++i) {
        if (xml[i] == '<' && xml[i + 1] != '?' && xml[i + 1] != '!') depth += xml[i + 1] == '/' ? -1 : 1;
        if (xml[i] == '/' && xml[i + 1] == '>') --depth;
        if (depth > deepest) throw Error("its OME-XML nests more than {} deep", deepest);
      }
    }

    void require_one_file(Element const& ome, Element const& pixels) {
      auto const own = attribute<std::string>(ome, "UUID", "");
      std::set<std::string> files;
      for (auto const* const data : children(pixels, "TiffData")) {
        for (auto const* const uuid : children(*data, "UUID")) files.insert(uuid->data());
      }
      if (files.size() > 1 || (!own.empty() && !files.empty() && *files.begin() != own)) throw Error(several_files);
    }

    /// Numbers the planes of channels, z and time in two orders: the file's, and that of a `TiffLevel`.
    class Dimensions {
     public:
      Dimensions(Element const& pixels, Index samples, std::size_t pages) {
        order_ = attribute<std::string>(pixels, "DimensionOrder", "XYCZT");
        if (!order_.starts_with("XY") || !std::ranges::is_permutation(order_, std::string_view("XYCZT"))) {
          throw Error("its OME-XML has no valid DimensionOrder");
        }
        order_.erase(0, 2);
        for (char const axis : order_) {
          auto const size = attribute<std::int64_t>(pixels, std::string("Size") + axis, 1);
          sizes[axis] = std::clamp<std::int64_t>(axis == 'C' ? size / samples : size, 1, max_index);
          count *= sizes[axis];
          if (std::cmp_greater(count, pages)) throw Error("its OME-XML describes more planes than its {} pages", pages);
        }
      }

      std::int64_t first_of(Element const& data) const {
        std::int64_t number = 0;
        for (auto axis = order_.rbegin(); axis != order_.rend(); ++axis) {
          auto const first = attribute<std::int64_t>(data, std::string("First") + *axis, 0);
          if (first < 0 || first >= sizes.at(*axis)) throw Error("its OME-XML names a plane outside the image");
          number = number * sizes.at(*axis) + first;
        }
        return number;
      }

      std::int64_t in_level(std::int64_t number) const {
        std::map<char, std::int64_t> at;
        for (char const axis : order_) at[axis] = std::exchange(number, number / sizes.at(axis)) % sizes.at(axis);
        return (at['T'] * sizes.at('Z') + at['Z']) * sizes.at('C') + at['C'];
      }

      std::map<char, std::int64_t> sizes;
      std::int64_t count = 1;

     private:
      std::string order_;
    };

    TiffLevel level_of(Element const& ome, std::vector<TiffPage> const& pages) {
      if (!children(ome, "BinaryOnly").empty()) throw Error(several_files);
      auto const& pixels = first_child(first_child(ome, "Image"), "Pixels");
      require_one_file(ome, pixels);
      Element const all_pages;
      auto blocks = children(pixels, "TiffData");
      if (blocks.empty()) blocks.push_back(&all_pages);
      auto const page = [&](std::int64_t number) -> TiffPage const& {
        if (number < 0 || number >= std::ssize(pages)) throw Error("its OME-XML names page {}, which it lacks", number);
        return pages[number];
      };
      Dimensions const dimensions(pixels, max<Index>(page(attribute<Index>(*blocks[0], "IFD", 0)).samples, 1),
                                  pages.size());
      std::vector<TiffPage const*> placed(dimensions.count);
      for (auto const* const data : blocks) {
        std::int64_t const first_page = attribute<Index>(*data, "IFD", -1);
        auto const first = dimensions.first_of(*data);
        auto const count = attribute<std::int64_t>(*data, "PlaneCount", first_page < 0 ? dimensions.count : 1);
        for (std::int64_t i = 0; i < min(count, dimensions.count - first); ++i) {
          placed[dimensions.in_level(first + i)] = &page(max<std::int64_t>(first_page, 0) + i);
        }
      }
      auto const size = [&](std::string const& name) {
        return in_micrometres(attribute(pixels, name, 0.0), attribute<std::string>(pixels, name + "Unit", "µm"));
      };
      TiffLevel level{{},
                      static_cast<Index>(dimensions.sizes.at('Z')),
                      static_cast<Index>(dimensions.sizes.at('T')),
                      {size("PhysicalSizeX"), size("PhysicalSizeY"), size("PhysicalSizeZ")}};
      for (auto const* const found : placed) {
        if (!found) throw Error("its OME-XML gives some planes no page");
        level.pages.push_back(*found);
      }
      return level;
    }
  }  // namespace

  bool is_ome_xml(std::string_view description) {
    return description.find("openmicroscopy.org/Schemas/OME") != std::string_view::npos &&
           description.find("OME>") != std::string_view::npos;
  }

  TiffLevel ome_level(std::string const& xml, std::vector<TiffPage> const& pages) {
    check_depth(xml);
    try {
      std::istringstream text(xml);
      Element document;
      read_xml(text, document, boost::property_tree::xml_parser::trim_whitespace);
      return level_of(first_child(document, "OME"), pages);
    } catch (boost::property_tree::ptree_error const& error) {
      throw Error("its OME-XML is damaged: {}", error.what());
    }
  }
}  // namespace sluice::slide
