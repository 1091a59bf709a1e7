#include "plugins/IO/src/tools/Parts.h"

#include <sys/stat.h>

#include <map>

#include "HeterogeneousCore/Framework/interface/JobIdentity.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "plugins/IO/src/files/Dataset.h"
#include "plugins/IO/src/files/TableFiles.h"

namespace sluice::io {
  namespace {
    void refuse_repeats(std::vector<std::string> const& paths) {
      std::map<std::pair<dev_t, ino_t>, std::string> seen;
      for (auto const& path : paths) {
        struct stat status{};
        if (::stat(path.c_str(), &status) != 0) throw Error("{}: cannot open: {}", path, system_failure());
        if (!S_ISREG(status.st_mode)) throw Error("{}: a part must be a plain file", path);
        if (!seen.emplace(std::pair(status.st_dev, status.st_ino), path).second) {
          throw Error("{}: the part is repeated", path);
        }
      }
    }

    Json record_of(std::string const& path) {
      auto record = is_columnar(path) ? parse_record(open_columnar(path)->record, path) : read_shard_record(path);
      if (record.contains("partial") || has_partial_name(path)) {
        throw Error("{}: it is partial, since its job was interrupted; run that shard again", path);
      }
      return record;
    }

    /// What all shards of one output have in common, beside the job's identity.
    Json settings_in(Json record) {
      record["shard"] = {{"count", record["shard"]["count"]}};
      record.erase("sums");
      return record;
    }

    using NamedRecord = std::pair<std::string, Json>;

    void require_one_job(NamedRecord const& left, NamedRecord const& right) {
      auto const identity = [](NamedRecord const& shard) { return JobIdentity::read_from(shard.second["shard"]); };
      std::string difference(identity(left).difference_from(identity(right)).value_or(""));
      if (auto const ours = settings_in(left.second), theirs = settings_in(right.second); ours != theirs) {
        auto const patch = Json::diff(ours, theirs);
        difference = patch.empty() ? "the order of their modules" : patch.front()["path"].dump(-1, ' ', true);
      }
      if (!difference.empty()) {
        throw Error("{} and {} are of different jobs: they differ in {}", left.first, right.first, difference);
      }
    }

    /// Takes shards one by one, and throws at one of another job than the earlier ones.
    class OneJob {
     public:
      void add(NamedRecord const& shard) {
        if (!first_) first_ = shard;
        require_one_job(*first_, shard);
        // The times of large inputs count only among shards that read them in the same folder.
        auto const place = JobIdentity::read_from(shard.second["shard"]).place;
        require_one_job(first_by_place_.try_emplace(place, shard).first->second, shard);
      }

     private:
      std::optional<NamedRecord> first_;
      std::map<std::string, NamedRecord> first_by_place_;
    };
  }  // namespace

  void require_datasets_of_one_job(std::vector<std::string> const& paths) {
    std::map<std::filesystem::path, OneJob> by_folder;
    for (auto const& path : paths) {
      if (!is_part_of_dataset(path)) continue;
      NamedRecord const shard(path, record_of(path));
      if (shard.second.contains("shard")) by_folder[std::filesystem::path(path).parent_path()].add(shard);
    }
  }

  Parts::Parts(std::vector<std::string> files) : paths(std::move(files)) {
    refuse_repeats(paths);
    std::map<std::uint64_t, NamedRecord> shards;
    OneJob job;
    std::optional<std::string> no_shard;
    for (auto const& path : paths) {
      auto record = record_of(path);
      if (!record.contains("shard")) {
        if (paths.size() == 1) whole_record = to_text(record);
        no_shard = path;
        continue;
      }
      job.add({path, record});
      auto const index = record["shard"]["index"].get<std::uint64_t>();
      if (auto const [place, is_new] = shards.try_emplace(index, path, std::move(record)); !is_new) {
        throw Error("shard {} is repeated: both {} and {} are that", index, place->second.first, path);
      }
    }
    if (shards.empty()) return;
    if (no_shard) {
      throw Error("{}: it is not known to be a shard, but {} is{}", *no_shard, shards.begin()->second.first,
                  is_columnar(*no_shard) ? "" : fmt::format("; is {} missing?", shard_record_path(*no_shard)));
    }
    auto const count = shards.begin()->second.second["shard"]["count"].get<std::uint64_t>();
    paths.clear();
    for (auto& [index, shard] : shards) {
      if (index != paths.size()) break;
      paths.push_back(shard.first);
      records.push_back(std::move(shard.second));
    }
    if (auto const missing = count - shards.size(); missing > 0) {
      throw Error("shard {}/{} is missing{}", paths.size(), count,
                  missing > 1 ? fmt::format(", and so are {} more", missing - 1) : "");
    }
    auto whole = records.front();
    for (auto const* const key : {"shard", "accumulator", "sums"}) whole.erase(key);
    whole_record = to_text(whole);
  }
}  // namespace sluice::io
