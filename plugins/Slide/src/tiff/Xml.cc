#include "plugins/Slide/src/tiff/Xml.h"

#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::slide {
  XmlElement parse_xml(std::string_view text, std::string_view what) {
    // The parser would overflow the stack.
    constexpr int deepest = 200;
    int depth = 0;
    for (std::size_t i = 0; i + 1 < text.size(); ++i) {
      if (text[i] == '<' && text[i + 1] != '?' && text[i + 1] != '!') depth += text[i + 1] == '/' ? -1 : 1;
      if (text[i] == '/' && text[i + 1] == '>') --depth;
      if (depth > deepest) throw Error("its {} nests more than {} deep", what, deepest);
    }
    try {
      std::istringstream stream{std::string(text)};
      XmlElement document;
      read_xml(stream, document, boost::property_tree::xml_parser::trim_whitespace);
      return document;
    } catch (boost::property_tree::ptree_error const& error) {
      throw Error("its {} is damaged: {}", what, error.what());
    }
  }

  std::vector<XmlElement const*> children(XmlElement const& parent, std::string_view name) {
    std::vector<XmlElement const*> found;
    for (auto const& [key, child] : parent) {
      if (std::string_view(key).substr(key.find(':') + 1) == name) found.push_back(&child);
    }
    return found;
  }
}  // namespace sluice::slide
