#include "HeterogeneousCore/Table/interface/FileFormat.h"

#include <boost/algorithm/string/predicate.hpp>
#include <deque>
#include <filesystem>
#include <mutex>

namespace sluice {
  namespace {
    std::mutex file_formats_mutex;

    /// An entry never changes or goes, so one that was found can be read without the lock.
    std::deque<FileFormat>& known_formats() {
      static std::deque<FileFormat> known;
      return known;
    }
  }  // namespace

  void register_file_format(FileFormat const& format) noexcept {
    std::scoped_lock const lock(file_formats_mutex);
    known_formats().push_back(format);
  }

  std::vector<FileFormat const*> file_formats() {
    std::scoped_lock const lock(file_formats_mutex);
    std::vector<FileFormat const*> all;
    for (auto const& format : known_formats()) all.push_back(&format);
    return all;
  }

  FileFormat const* find_file_format(std::string_view path) {
    FileFormat const* found = nullptr;
    for (auto const* const format : file_formats()) {
      bool const is_longer = format->extension.size() > (found ? found->extension.size() : 0);
      if (is_longer && boost::iends_with(path, format->extension, std::locale::classic())) found = format;
    }
    return found;
  }

  FileFormat const* find_table_format(std::string_view path) {
    auto const* const format = find_file_format(path);
    return format && format->table ? format : nullptr;
  }

  FileFormat const* find_input_format(std::string const& path) {
    std::error_code missing;
    if (std::filesystem::is_regular_file(path, missing) || std::filesystem::is_directory(path, missing)) {
      for (auto const* const format : file_formats()) {
        if (format->recognises && format->recognises(path)) return format;
      }
    }
    return find_file_format(std::string_view(path).substr(0, path.find_last_not_of('/') + 1));
  }

  std::vector<std::string_view> table_extensions() {
    std::vector<std::string_view> extensions;
    for (auto const* const format : file_formats()) {
      if (format->table) extensions.push_back(format->extension);
    }
    return extensions;
  }
}  // namespace sluice
