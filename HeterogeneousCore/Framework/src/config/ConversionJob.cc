#include "HeterogeneousCore/Framework/interface/detail/ConversionJob.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "HeterogeneousCore/Framework/interface/detail/Registry.h"

namespace sluice::detail {
  namespace {
    std::string without_end_slash(std::string const& path) { return path.substr(0, path.find_last_not_of('/') + 1); }

    FileFormat const& format_for(std::string const& path, std::string_view FileFormat::* role, std::string_view verb) {
      auto const* const found = find_file_format(without_end_slash(path));
      if (found && !(found->*role).empty()) return *found;
      std::vector<std::string_view> extensions;
      for (auto const* const format : file_formats()) {
        if (!(format->*role).empty() && !format->extension.empty()) extensions.push_back(format->extension);
      }
      throw ConfigError("cannot tell how to {} '{}': its name must end in one of {}", verb, path,
                        fmt::join(extensions, ", "));
    }

    FileFormat const& format_to_write(std::string const& path) {
      // A part of a store is of its kind, whatever its own name.
      for (std::filesystem::path part = without_end_slash(path); part.has_relative_path(); part = part.parent_path()) {
        auto const* const found = find_file_format(part.string());
        if (found && found->recognises && !found->writer.empty()) return *found;
        if (found) break;
      }
      return format_for(path, &FileFormat::writer, "write");
    }

    FileFormat format_to_read(std::string const& path, FileFormat const& written) {
      if (auto const* const found = find_input_format(path); found && found->recognises) return *found;
      if (std::error_code missing; std::filesystem::is_directory(path, missing)) {
        for (auto const* const format : file_formats()) {
          if (format->is_folder_of && format->is_folder_of(path)) return *format;
        }
        // A folder of files is of the kind that is written.
        if (!find_file_format(without_end_slash(path))) return written;
      }
      return format_for(path, &FileFormat::reader, "read");
    }
  }  // namespace

  Configuration conversion_job(std::string const& from, std::string const& to) {
    // It loads the plugins.
    module_types();
    constexpr char const* origin = "sluice convert";
    Configuration job{
        {"job", origin, {}}, {"source", origin, {}}, {{"output", origin, {}}}, {from}, to, std::nullopt, {}};
    // No module of it has a kernel, and opening a GPU takes longer than many a file does.
    job.job.set("backend", "cpu");
    auto const& written = format_to_write(to);
    auto const& read = format_to_read(from, written);
    if (read.writer_key != written.writer_key)
      throw ConfigError("'{}' and '{}' cannot hold the same kind of data", from, to);
    job.source.set("type", read.reader);
    job.modules[0].set("type", written.writer);
    job.modules[0].settings[std::string(written.writer_key)] = typed_setting(read.products, origin);
    if (!read.converting_flag.empty()) job.source.set(std::string(read.converting_flag), true);
    return job;
  }

  std::string source_type_for(std::string const& type, std::vector<std::string> const& inputs) {
    auto const* const first = inputs.empty() ? nullptr : find_file_format(without_end_slash(inputs.front()));
    auto const reads_folders = [&](FileFormat const* format) { return format->is_folder_of && format->reader == type; };
    if (!first || !first->table || std::ranges::none_of(file_formats(), reads_folders)) return type;
    // Only a table that was converted from such a folder stands for it.
    std::error_code missing;
    bool const is_other =
        std::filesystem::is_regular_file(inputs.front(), missing) && first->table->attachment(inputs.front()).empty();
    return is_other ? type : std::string(first->reader);
  }
}  // namespace sluice::detail
