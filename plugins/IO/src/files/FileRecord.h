#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "HeterogeneousCore/Utilities/interface/Publication.h"

// A file's record is its job's provenance, and what `sluice merge` needs besides. CSV has no room for one, so that of a
// shard lies beside the file.

namespace sluice::io {
  using Json = nlohmann::ordered_json;

  inline constexpr std::string_view shard_record_extension = ".shard";

  /// Null for no text. Throws if it is damaged, or of a later format.
  Json parse_record(std::string const& text, std::string const& path);

  /// The `Source::attachment` of the job that wrote the file, or nothing.
  std::string attachment_in(std::string const& text, std::string const& path);

  std::string to_text(Json const& record);

  std::string marked_as_partial(std::string const& record);

  bool is_shard_record(std::string const& record);

  std::string shard_record_path(std::string const& csv_path);

  /// If the record is a shard's, throws `ConfigError` where another kind of file has the name that it needs.
  void require_room_for_shard_record(std::string const& csv_path, std::string const& record);

  /// Beside a CSV file of that size, if it is a shard's. Otherwise one that an earlier output has left is removed.
  void stage_shard_record(std::string const& csv_path, std::string const& record, std::uint64_t file_bytes,
                          Publication& publication);

  /// The one beside a CSV file, or null. Throws if the file has changed its size since.
  Json read_shard_record(std::string const& csv_path);
}  // namespace sluice::io
