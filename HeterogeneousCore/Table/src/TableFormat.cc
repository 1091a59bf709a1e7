#include "HeterogeneousCore/Table/interface/TableFormat.h"

#include <boost/algorithm/string/predicate.hpp>
#include <map>

#include "HeterogeneousCore/Table/interface/TableTools.h"

namespace sluice::detail {
  namespace {
    std::map<std::string, TableFormat>& formats() {
      static std::map<std::string, TableFormat> by_extension;
      return by_extension;
    }
  }  // namespace

  TableTools& table_tools() noexcept {
    static TableTools tools;
    return tools;
  }

  bool register_table_format(TableFormat format) noexcept {
    return formats().try_emplace(format.extension, format).second;
  }

  TableFormat const* find_table_format(std::string_view path) {
    TableFormat const* found = nullptr;
    for (auto const& [extension, format] : formats()) {
      bool const is_longer = !found || extension.size() > found->extension.size();
      if (is_longer && boost::iends_with(path, extension, std::locale::classic())) found = &format;
    }
    return found;
  }

  std::vector<std::string> table_extensions() {
    std::vector<std::string> extensions;
    for (auto const& entry : formats()) extensions.push_back(entry.first);
    return extensions;
  }
}  // namespace sluice::detail
