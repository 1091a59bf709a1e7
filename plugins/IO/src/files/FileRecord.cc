#include "plugins/IO/src/files/FileRecord.h"

#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/OutputFile.h"
#include "HeterogeneousCore/Utilities/interface/Paths.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"

namespace sluice::io {
  namespace {
    constexpr int format_version = 1;
    constexpr int deepest_nesting = 16;
    constexpr std::size_t most_record_bytes = std::size_t{1} << 30;
    constexpr std::string_view record_start = R"({"format_version":)";

    bool is_sound(Json const& record) {
      auto const is_module = [](Json const& module) {
        return module.is_object() && module.value("type", Json()).is_string() &&
               module.value("parameters", Json()).is_object();
      };
      auto const shard = record.value("shard", Json{{"index", 0U}, {"count", 1U}});
      return record.value("sluice_version", Json()).is_string() && record.value("modules", Json()).is_object() &&
             std::ranges::all_of(record["modules"], is_module) && shard.is_object() &&
             shard.value("index", Json()).is_number_unsigned() && shard.value("count", Json()).is_number_unsigned() &&
             shard["index"] < shard["count"];
    }

    bool holds_record(std::string const& path) {
      return read_whole(path, most_record_bytes).value_or("").starts_with(record_start);
    }
  }  // namespace

  Json parse_record(std::string const& text, std::string const& path) {
    if (text.empty()) return {};
    auto const is_shallow = [](int depth, Json::parse_event_t, Json&) { return depth < deepest_nesting; };
    auto record = Json::parse(text, is_shallow, false);
    auto const version = record.is_object() ? record.value("format_version", Json()) : Json();
    if (version.is_number() && version > format_version) {
      throw Error("{}: its provenance has format version {}, which needs a later Sluice", path, version.dump());
    }
    if (version != format_version || !is_sound(record)) throw Error("{}: its provenance is damaged", path);
    return record;
  }

  std::string attachment_in(std::string const& text, std::string const& path) {
    // A job reads the rows of any file, whatever its record is like.
    if (text.find("\"attachment\"") == std::string::npos) return "";
    auto const record = parse_record(text, path);
    return record.contains("attachment") && record["attachment"].is_string() ? record["attachment"] : "";
  }

  std::string to_text(Json const& record) { return record.is_null() ? "" : record.dump(-1, ' ', true); }

  std::string marked_as_partial(std::string const& record) {
    auto json = parse_record(record, "");
    if (!json.is_null()) json["partial"] = true;
    return to_text(json);
  }

  bool is_shard_record(std::string const& record) {
    // Each of a job's writers asks, and parsing is slow where there are thousands of modules.
    return record.find(R"("shard":)") != std::string::npos && parse_record(record, "").contains("shard");
  }

  std::string shard_record_path(std::string const& csv_path) { return csv_path + std::string(shard_record_extension); }

  void require_room_for_shard_record(std::string const& csv_path, std::string const& record) {
    auto const path = shard_record_path(csv_path);
    if (std::error_code absent;
        !std::filesystem::exists(path, absent) || holds_record(path) || !is_shard_record(record)) {
      return;
    }
    throw ConfigError("'{}' is not replaced, since Sluice did not write it; a shard needs that name for its record",
                      path);
  }

  void stage_shard_record(std::string const& csv_path, std::string const& record, std::uint64_t file_bytes,
                          Publication& publication) {
    auto const path = shard_record_path(csv_path);
    if (is_shard_record(record)) {
      auto json = parse_record(record, "");
      require_room_for_shard_record(csv_path, record);
      json["file_bytes"] = file_bytes;
      OutputFile file(path);
      file.write(to_text(json) + "\n");
      file.stage(publication, resolved(csv_path));
    } else if (holds_record(path)) {
      publication.add(std::make_unique<StagedOutput>(std::filesystem::absolute(path), StagedOutput::Kind::removal));
    }
  }

  Json read_shard_record(std::string const& csv_path) {
    auto const path = shard_record_path(csv_path);
    auto record = parse_record(read_whole(path, most_record_bytes).value_or(""), path);
    if (record.is_null()) return record;
    if (auto const size = std::filesystem::file_size(csv_path); record["file_bytes"] != size) {
      throw Error("{}: it is partial or has been changed: it has {} bytes, but its shard wrote {}", csv_path, size,
                  record["file_bytes"].dump());
    }
    record.erase("file_bytes");
    return record;
  }
}  // namespace sluice::io
