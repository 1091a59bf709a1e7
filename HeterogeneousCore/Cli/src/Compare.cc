#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "HeterogeneousCore/Cli/src/Commands.h"
#include "HeterogeneousCore/Cli/src/CompareTables.h"
#include "HeterogeneousCore/Framework/interface/detail/Registry.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"

namespace sluice::cli {
  namespace {
    namespace fs = std::filesystem;

    std::string_view read_block(InputFile& file, std::span<char> block) {
      std::size_t size = 0;
      while (size < block.size()) {
        auto const count = file.read(block.subspan(size)).value_or(0);
        if (count == 0) break;
        size += count;
      }
      return {block.data(), size};
    }

    void compare_bytes(std::string const& left_path, std::string const& right_path, Findings& findings) {
      constexpr std::size_t block_bytes = std::size_t{64} << 10;
      InputFile left_file(left_path);
      InputFile right_file(right_path);
      std::vector<char> left_block(block_bytes);
      std::vector<char> right_block(block_bytes);
      for (std::uint64_t offset = 0;; offset += block_bytes) {
        auto const left = read_block(left_file, left_block);
        auto const right = read_block(right_file, right_block);
        if (left != right) {
          offset += std::ranges::mismatch(left, right).in1 - left.begin();
          return findings.add_differing_file(
              fmt::format("{}: differs from {} at byte {}", left_path, right_path, offset));
        }
        if (left.size() < block_bytes) return;
      }
    }

    void compare_files(TableFile const& left, TableFile const& right, Findings& findings) {
      findings.count_file_pair();
      try {
        left.format ? compare_tables(left, right, findings) : compare_bytes(left.path, right.path, findings);
      } catch (Error const& error) {
        findings.add_unreadable(error.what());
      }
    }

    /// The files in a folder and below it, by their path from there.
    std::set<std::string> files_in(fs::path const& folder) {
      std::set<std::string> names;
      try {
        for (auto const& entry :
             fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink)) {
          if (!entry.is_directory() && !entry.is_other()) names.insert(entry.path().lexically_relative(folder));
        }
      } catch (fs::filesystem_error const& error) {
        throw Error("{}: cannot list all its files: {}", folder.string(), error.code().message());
      }
      return names;
    }

    std::optional<std::string> table_name(std::string const& file) {
      auto const* const format = find_table_format(file);
      return format ? std::optional(file.substr(0, file.size() - format->extension.size())) : std::nullopt;
    }

    void compare_folders(fs::path const& left, fs::path const& right, Findings& findings) {
      auto const left_files = files_in(left);
      auto unpaired = files_in(right);
      std::map<std::optional<std::string>, std::string> in_another_format;
      for (auto const& file : unpaired) {
        if (table_name(file) && !left_files.contains(file)) in_another_format.emplace(table_name(file), file);
      }
      auto const add_missing = [&](fs::path const& file, fs::path const& folder) {
        findings.add_missing_file(fmt::format("{}: is missing from {}", file.string(), folder.string()));
      };
      for (auto const& file : left_files) {
        auto const other = in_another_format.find(table_name(file));
        auto const partner = unpaired.contains(file) || other == in_another_format.end() ? file : other->second;
        if (unpaired.erase(partner) == 0) {
          add_missing(left / file, right);
        } else {
          compare_files({left / file, find_table_format(file)}, {right / partner, find_table_format(partner)},
                        findings);
        }
      }
      for (auto const& file : unpaired) add_missing(right / file, left);
    }

    /// A pipe has no extension to tell its format, and takes that of the other file.
    TableFile table_file(std::string const& path, std::string const& other) {
      auto const* format = find_table_format(path);
      if (!format && is_pipe(path)) format = find_table_format(other);
      if (!format) {
        throw ConfigError("cannot tell the format of '{}' from its extension; the known ones are {}", path,
                          fmt::join(table_extensions(), ", "));
      }
      return {path, format};
    }

    bool is_folder(std::string const& path) {
      if (path == "-") return false;
      std::error_code failure;
      auto const status = fs::status(path, failure);
      if (failure) throw Error("{}: cannot open: {}", path, failure.message());
      return fs::is_directory(status);
    }

    /// The name of a file, or of a folder that is named like a table and holds its parts. Nothing for another folder.
    std::optional<std::string> as_one_table(std::string const& path) {
      if (!is_folder(path)) return path;
      auto name = path.substr(0, path.find_last_not_of('/') + 1);
      return find_table_format(name) ? std::optional(name) : std::nullopt;
    }
  }  // namespace

  ExitStatus compare(std::string const& left, std::string const& right) {
    detail::module_types();  // Loads the plugins, which bring the formats.
    Findings findings;
    auto const ours = as_one_table(left);
    auto const theirs = as_one_table(right);
    if (ours && theirs) {
      compare_files(table_file(*ours, *theirs), table_file(*theirs, *ours), findings);
    } else if (is_folder(left) && is_folder(right)) {
      compare_folders(left, right, findings);
    } else {
      throw ConfigError("'{}' is a folder and '{}' is not; name two files or two folders", ours ? right : left,
                        ours ? left : right);
    }
    return findings.conclude() ? done : job_failed;
  }
}  // namespace sluice::cli
