#pragma once

#include <boost/property_tree/ptree.hpp>
#include <string_view>
#include <vector>

namespace sluice::slide {
  using XmlElement = boost::property_tree::ptree;

  /// `what` names the text in errors, like "OME-XML".
  XmlElement parse_xml(std::string_view text, std::string_view what);

  /// Whatever their namespace.
  std::vector<XmlElement const*> children(XmlElement const& parent, std::string_view name);

  inline std::string attribute(XmlElement const& element, std::string const& name, std::string const& otherwise = "") {
    return element.get("<xmlattr>." + name, otherwise);
  }
}  // namespace sluice::slide
