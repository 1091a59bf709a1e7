#include "plugins/IO/src/columnar/ChunkBuilder.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace sluice::io {
  namespace {
    constexpr std::int64_t chunk_rows = 1 << 20;
    constexpr std::size_t chunk_bytes = std::size_t{128} << 20;

    struct Head {
      std::uint64_t run, number, file, rows;
    };

    template <class T>
    void put(std::string& bytes, T const& value) {
      bytes.append(reinterpret_cast<char const*>(&value), sizeof value);
    }

    template <class T>
    T take(std::string_view& bytes) {
      T value{};
      bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
      return value;
    }

    template <class T>
    void put_cells(std::string& bytes, std::span<T const> cells) {
      if constexpr (std::is_same_v<T, std::string_view>) {
        for (auto const text : cells) {
          put(bytes, text.size());
          bytes += text;
        }
      } else {
        auto const start = bytes.size();
        bytes.append(reinterpret_cast<char const*>(cells.data()), cells.size_bytes());
        if constexpr (std::is_floating_point_v<T>) {
          // A CPU and a GPU make NaNs with different bits.
          constexpr T nan = std::numeric_limits<T>::quiet_NaN();
          for (std::size_t i = 0; i < cells.size(); ++i) {
            if (std::isnan(cells[i])) std::memcpy(&bytes[start + i * sizeof nan], &nan, sizeof nan);
          }
        }
      }
    }
  }  // namespace

  void pack_event(std::string& bytes, EventRows const& event) {
    put(bytes, Head{event.run.value_or(0), event.number.value_or(0), event.file.value_or(0), event.rows});
    for (auto const& column : event.columns) {
      visit_type(column.type, [&]<class T>(std::type_identity<T>) {
        put_cells(bytes, std::span(static_cast<T const*>(column.cells), event.rows));
      });
    }
  }

  ChunkBuilder::ChunkBuilder(std::vector<StoredColumn> columns, bool has_run, bool has_file)
      : columns_(std::move(columns)),
        has_run_(has_run),
        has_file_(has_file),
        has_lists_(std::ranges::any_of(columns_, &StoredColumn::is_list)),
        buffers_(columns_.size()) {}

  bool ChunkBuilder::take_event(std::string_view& bytes) {
    auto const size_before = bytes.size();
    auto const head = take<Head>(bytes);
    std::size_t column = 0;
    if (has_run_) add_key(column++, head.run, head.rows);
    add_key(column++, head.number, head.rows);
    while (column < columns_.size() - (has_file_ ? 1 : 0)) add_cells(column++, bytes, head.rows);
    if (has_file_) add_key(column, head.file, head.rows);
    offsets_.push_back(offsets_.back() + static_cast<std::int64_t>(head.rows));
    bytes_ += size_before - bytes.size();
    return offsets_.back() >= chunk_rows || bytes_ >= chunk_bytes;
  }

  void ChunkBuilder::add_key(std::size_t column, std::uint64_t key, std::size_t rows) {
    auto& bytes = buffers_[column].bytes;
    auto const start = bytes.size();
    bytes.resize(start + (has_lists_ ? 1 : rows) * sizeof key);
    for (auto at = start; at < bytes.size(); at += sizeof key) std::memcpy(&bytes[at], &key, sizeof key);
  }

  void ChunkBuilder::add_cells(std::size_t column, std::string_view& bytes, std::size_t rows) {
    auto& buffer = buffers_[column];
    auto const move = [&](std::size_t size) {
      buffer.bytes.insert(buffer.bytes.end(), bytes.begin(), bytes.begin() + size);
      bytes.remove_prefix(size);
    };
    if (columns_[column].type != ColumnType::text) return move(rows * size_of(columns_[column].type));
    for (std::size_t row = 0; row < rows; ++row) {
      move(take<std::size_t>(bytes));
      buffer.text_ends.push_back(buffer.bytes.size());
    }
  }

  Chunk ChunkBuilder::chunk() {
    Chunk chunk{has_lists_ ? offsets_.size() - 1 : static_cast<std::size_t>(offsets_.back()), {}};
    for (auto& [bytes, text_ends, texts] : buffers_) {
      auto const& column = columns_[chunk.columns.size()];
      for (std::size_t start = 0; auto const end : text_ends) {
        texts.emplace_back(bytes.data() + start, end - start);
        start = end;
      }
      chunk.columns.push_back({column.type,
                               column.type == ColumnType::text ? static_cast<void*>(texts.data()) : bytes.data(),
                               column.is_list ? offsets_ : std::span<std::int64_t const>()});
    }
    return chunk;
  }

  void ChunkBuilder::clear() {
    for (auto& [bytes, text_ends, texts] : buffers_) {
      bytes.clear();
      text_ends.clear();
      texts.clear();
    }
    offsets_.resize(1);
    bytes_ = 0;
  }
}  // namespace sluice::io
