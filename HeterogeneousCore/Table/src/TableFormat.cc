#include "HeterogeneousCore/Table/interface/detail/TableFormat.h"

#include <boost/algorithm/string/predicate.hpp>
#include <map>
#include <mutex>

#include "HeterogeneousCore/Table/interface/detail/TableTools.h"

namespace sluice::detail {
  namespace {
    std::mutex table_formats_mutex;

    /// An entry never changes or goes, so one that was found can be read without the lock.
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
    std::scoped_lock const lock(table_formats_mutex);
    return formats().try_emplace(format.extension, format).second;
  }

  TableFormat const* find_table_format(std::string_view path) {
    std::scoped_lock const lock(table_formats_mutex);
    TableFormat const* found = nullptr;
    for (auto const& [extension, format] : formats()) {
      bool const is_longer = !found || extension.size() > found->extension.size();
      if (is_longer && boost::iends_with(path, extension, std::locale::classic())) found = &format;
    }
    return found;
  }

  std::vector<std::string> table_extensions() {
    std::scoped_lock const lock(table_formats_mutex);
    std::vector<std::string> extensions;
    for (auto const& entry : formats()) extensions.push_back(entry.first);
    return extensions;
  }
}  // namespace sluice::detail
