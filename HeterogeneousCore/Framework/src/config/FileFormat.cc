#include "HeterogeneousCore/Framework/interface/FileFormat.h"

#include <fmt/ranges.h>

#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>
#include <mutex>

#include "HeterogeneousCore/Framework/interface/detail/Registry.h"

namespace sluice::detail {
  namespace {
    std::mutex file_formats_mutex;

    std::vector<FileFormat>& formats() {
      static std::vector<FileFormat> known;
      return known;
    }

    FileFormat format_for(std::string const& path, std::string_view FileFormat::* role, std::string_view verb) {
      auto const name = std::string_view(path).substr(0, path.find_last_not_of('/') + 1);
      std::vector<std::string_view> extensions;
      std::scoped_lock const lock(file_formats_mutex);
      for (auto const& format : formats()) {
        if ((format.*role).empty()) continue;
        if (boost::iends_with(name, format.extension, std::locale::classic())) return format;
        extensions.push_back(format.extension);
      }
      throw ConfigError("cannot tell how to {} '{}': its name must end in one of {}", verb, path,
                        fmt::join(extensions, ", "));
    }
  }  // namespace

}  // namespace sluice::detail

namespace sluice {
  void register_file_format(FileFormat const& format) noexcept {
    std::scoped_lock const lock(detail::file_formats_mutex);
    detail::formats().push_back(format);
  }
}  // namespace sluice

namespace sluice::detail {

  Configuration conversion_job(std::string const& from, std::string const& to) {
    // It loads the plugins.
    module_types();
    constexpr char const* origin = "sluice convert";
    Configuration job{
        {"job", origin, {}}, {"source", origin, {}}, {{"output", origin, {}}}, {from}, to, std::nullopt, {}};
    // No module of it has a kernel, and opening a GPU takes longer than many a file does.
    job.job.set("backend", "cpu");
    auto const written = format_for(to, &FileFormat::writer, "write");
    // A folder of files is of the kind that is written.
    std::error_code missing;
    bool const is_plain_folder = std::filesystem::is_directory(from, missing) &&
                                 !std::filesystem::path(from.substr(0, from.find_last_not_of('/') + 1)).has_extension();
    auto const read = is_plain_folder ? written : format_for(from, &FileFormat::reader, "read");
    if (read.writer_key != written.writer_key)
      throw ConfigError("'{}' and '{}' cannot hold the same kind of data", from, to);
    job.source.set("type", read.reader);
    job.modules[0].set("type", written.writer);
    job.modules[0].settings[std::string(written.writer_key)] = typed_setting("source", origin);
    return job;
  }
}  // namespace sluice::detail
