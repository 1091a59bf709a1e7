#include "plugins/Slide/src/tiff/Xml.h"

#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::slide {
  namespace {
    /// Where a start tag ends. Only the value of an attribute may hold '>'.
    std::size_t end_of_tag(std::string_view text, std::size_t start) {
      auto at = text.find_first_of("=>", text.find_first_of(" \t\r\n/>?", start));
      while (at != std::string_view::npos && text[at] == '=') {
        at = text.find_first_of("\"'", at);
        if (at != std::string_view::npos) at = text.find(text[at], at + 1);
        at = text.find_first_of("=>", at);
      }
      return at;
    }

    /// The parser recurses, and would overflow the stack.
    void check_depth(std::string_view text, std::string_view what) {
      constexpr int deepest = 200;
      int depth = 0;
      for (auto at = text.find('<'); at != std::string_view::npos; at = text.find('<', at)) {
        auto const rest = text.substr(at);
        if (rest.starts_with("<!--")) {
          at = text.find("-->", at + 4);
        } else if (rest.starts_with("<![CDATA[")) {
          at = text.find("]]>", at);
        } else if (rest.starts_with("<?")) {
          at = text.find("?>", at + 2);
        } else if (rest.starts_with("<!")) {
          throw Error("its {} has a document type, which is not supported", what);
        } else if (rest.starts_with("</")) {
          depth = std::max(depth - 1, 0);
          at = text.find('>', at);
        } else {
          at = end_of_tag(text, at);
          if (at != std::string_view::npos && text[at - 1] != '/' && ++depth > deepest)
            throw Error("its {} nests more than {} deep", what, deepest);
        }
      }
    }
  }  // namespace

  XmlElement parse_xml(std::string_view text, std::string_view what) {
    check_depth(text, what);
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
