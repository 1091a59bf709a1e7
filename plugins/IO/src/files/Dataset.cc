#include "plugins/IO/src/files/Dataset.h"

#include <charconv>
#include <map>
#include <set>

#include "HeterogeneousCore/Utilities/interface/Publication.h"
#include "plugins/IO/src/files/TableFiles.h"

namespace sluice::io {
  namespace {
    std::string part_name(Shard shard, std::string_view extension) {
      return fmt::format("part-{:05}-of-{:05}{}", shard.index, shard.count, extension);
    }

    std::optional<Shard> part_named(std::string const& name) {
      constexpr std::string_view before = "part-";
      constexpr std::string_view between = "-of-";
      auto const middle = name.find(between);
      auto const* const extension = extension_of(name);
      if (!name.starts_with(before) || middle == std::string::npos || !extension) return std::nullopt;
      Shard shard;
      std::from_chars(&name[before.size()], &name[middle], shard.index);
      std::from_chars(&name[middle + between.size()], &name.back(), shard.count);
      return name == part_name(shard, extension->text) && shard.index < shard.count ? std::optional(shard)
                                                                                    : std::nullopt;
    }
  }  // namespace

  bool names_dataset(std::string const& path) {
    return path.ends_with('/') && extension_of(path.substr(0, path.size() - 1));
  }

  std::string open_part(std::string const& dataset, Shard shard) {
    auto const extension = extension_of(dataset.substr(0, dataset.size() - 1))->text;
    make_folders(dataset);
    for (auto const& name : tables_in(dataset)) {
      auto const part = part_named(name);
      if (part && name == part_name({part->index, shard.count}, extension)) continue;
      throw ConfigError("the dataset '{}' has '{}', which is no part of a job in {}; remove it, or name another folder",
                        dataset, name, shard.count == 1 ? "one part" : fmt::format("{} parts", shard.count));
    }
    return dataset + part_name(shard, extension);
  }

  void require_all_parts(std::filesystem::path const& folder, std::vector<std::string> const& names) {
    std::map<std::pair<std::filesystem::path, std::uint64_t>, std::set<std::uint64_t>> jobs;
    for (std::filesystem::path const name : names) {
      if (auto const part = part_named(name.filename())) jobs[{name.parent_path(), part->count}].insert(part->index);
    }
    for (auto const& [job, parts] : jobs) {
      if (parts.size() == job.second) continue;
      std::uint64_t missing = 0;
      while (parts.contains(missing)) ++missing;
      throw Error("{}: part {} of {} is missing, so its job has not ended; to read the others, name them by a pattern",
                  (folder / job.first).string(), missing, job.second);
    }
  }

  bool is_part_of_dataset(std::filesystem::path const& file) { return part_named(file.filename()).has_value(); }

  bool has_name_of_part(std::filesystem::path const& file) {
    auto const name = file.filename().string();
    constexpr std::string_view word = "part";
    return name.starts_with(word) && name.find_first_of("-._") == word.size() && !part_named(name);
  }
}  // namespace sluice::io
