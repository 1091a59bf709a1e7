#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/csv/CsvFormat.h"
#include "plugins/IO/src/events/EventReader.h"
#include "plugins/IO/src/files/GzipEncoder.h"
#include "test/plugins/IO/Scratch.h"

namespace sluice::io::test {
  inline constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

  inline Schema hit_schema() {
    return {{"x", ColumnType::float32, {}},
            {"y", ColumnType::float32, {}},
            {"layer", ColumnType::int32, 0},
            {"weight", ColumnType::float32, 1}};
  }

  /// The events as clean CSV rows, each led by its event's run, if any, and number.
  inline std::string rows_of(EventBatch const& batch, Schema const& schema) {
    std::string rows;
    for (std::size_t place = 0; auto const& event : batch.events) {
      std::vector<Bytes> storage;
      std::vector<void*> places;
      std::vector<ColumnCells> columns;
      for (auto const& column : schema) {
        places.push_back(storage.emplace_back(event.rows * size_of(column.type)).data());
        columns.push_back({column.type, places.back()});
      }
      batch.copy({place++, 1}, {0, 0, schema}, places);
      append_rows(rows, {.run = event.id.has_run ? std::optional(event.id.run) : std::nullopt,
                         .number = event.id.number,
                         .columns = columns,
                         .rows = event.rows,
                         .file = {}});
    }
    return rows;
  }

  struct Reading {
    std::size_t block_bytes = CutRules().block_bytes;
    std::size_t max_event_rows = ReadOptions().max_event_rows;
    std::string encoding = {};
    std::map<std::string, std::string> nulls = {};
  };

  /// All rows that the files give, and then the error if there is one.
  inline std::string read_files(std::vector<std::string> const& paths, Schema const& schema, Reading options = {}) {
    std::string result;
    try {
      EventReader reader(paths, {schema, options.block_bytes, {.encoding = options.encoding, .nulls = options.nulls}},
                         {options.max_event_rows});
      for (auto batch = reader.read(3, unlimited); !batch.events.empty(); batch = reader.read(3, unlimited)) {
        result += rows_of(batch, schema);
      }
    } catch (Error const& error) {
      std::string_view const message = error.what();
      auto const folder = std::filesystem::path(paths.front()).remove_filename().string();
      result += message.substr(message.starts_with(folder) ? folder.size() : 0);
    }
    return result;
  }

  /// The rows of all shards, one after the other; or nothing if one of them fails.
  inline std::optional<std::string> read_in_shards(std::vector<std::string> const& paths, Schema const& schema,
                                                   std::size_t count) {
    std::string rows;
    try {
      for (std::size_t index = 0; index < count; ++index) {
        rows += rows_of(EventReader(paths, {schema}, {.shard = {index, count}}).read_all(unlimited), schema);
      }
    } catch (Error const&) {
      return std::nullopt;
    }
    return rows;
  }

  /// Reads `bytes` as the file in.csv.
  inline std::string read_text(std::string_view bytes, Schema const& schema = hit_schema(), Reading options = {}) {
    Scratch const scratch;
    return read_files({scratch.write("in.csv", bytes)}, schema, options);
  }

  inline std::string gzipped(std::string_view text) {
    std::string bytes;
    GzipEncoder encoder([&](std::string_view more) { bytes += more; });
    encoder.add(text);
    encoder.finish();
    return bytes;
  }

  inline std::string utf16(std::u16string_view text, bool little_endian) {
    std::string bytes;
    for (auto const unit : text) {
      bytes += static_cast<char>(little_endian ? unit : unit >> 8U);
      bytes += static_cast<char>(little_endian ? unit >> 8U : unit);
    }
    return bytes;
  }
}  // namespace sluice::io::test
