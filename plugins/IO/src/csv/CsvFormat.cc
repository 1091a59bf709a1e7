#include "plugins/IO/src/csv/CsvFormat.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <type_traits>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Tasks.h"
#include "plugins/IO/src/csv/Number.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t rows_per_task = 8192;
    /// A separator and the longest double take 25.
    constexpr std::size_t number_bytes = 32;

    bool is_formula(std::string_view text) {
      auto const content = trimmed(text);
      if (text.find_first_of("\t\r") == 0) return true;
      return content.find_first_of("=+-@") == 0 && content.find_first_not_of("+-") != std::string_view::npos &&
             text != "-inf" && !is_number(text);
    }

    bool needs_quotes(std::string_view text) {
      auto const is_special = [](char c) { return c == ',' || c == ';' || c == '\t' || c == '"' || is_line_end(c); };
      return text.starts_with(' ') || text.ends_with(' ') || std::ranges::any_of(text, is_special);
    }

    /// Writes a float below 1000 that has at most three decimals, or returns null. No two decimals of six digits
    /// share a float, so this is what std::to_chars gives, in a fraction of its time.
    char* write_short_float(char* at, float value) {
      constexpr std::uint32_t scale = 1000;
      auto const magnitude = std::abs(value);
      if (!(magnitude < scale)) return nullptr;
      auto const scaled = static_cast<std::uint32_t>(static_cast<double>(magnitude) * (2 * scale) + 1) / 2;
      if (static_cast<float>(scaled) / scale != magnitude) return nullptr;
      *at = '-';
      at += std::signbit(value) ? 1 : 0;
      at = std::to_chars(at, at + 3, scaled / scale).ptr;
      auto const fraction = scaled % scale;
      at[0] = '.';
      at[1] = static_cast<char>('0' + fraction / 100);
      at[2] = static_cast<char>('0' + fraction / 10 % 10);
      at[3] = static_cast<char>('0' + fraction % 10);
      return at + (fraction != 0 ? 2 : 0) + (fraction % 100 != 0 ? 1 : 0) + (fraction % 10 != 0 ? 1 : 0);
    }

    template <class T>
    char* write_number(char* at, T value) {
      if constexpr (std::same_as<T, bool>) {
        *at = value ? '1' : '0';
        return at + 1;
      } else {
        if constexpr (std::same_as<T, float>) {
          if (auto* const end = write_short_float(at, value)) return end;
        }
        if constexpr (std::same_as<T, double>) {
          // It may be a count or an identifier, which would look odd as 1e+06.
          if (std::abs(value) >= 1 && std::abs(value) < 0x1p53 && value == std::trunc(value)) {
            return std::to_chars(at, at + number_bytes - 1, static_cast<std::int64_t>(value)).ptr;
          }
        }
        if constexpr (std::floating_point<T>) {
          if (std::isnan(value)) return std::ranges::copy(std::string_view("nan"), at).out;
        }
        return std::to_chars(at, at + number_bytes - 1, value).ptr;
      }
    }

    /// Text of a few bytes that is copied at a fixed size, which needs no call.
    struct Affix {
      std::array<char, number_bytes> bytes{};
      std::size_t size = 0;

      explicit Affix(std::string const& text) : size(text.copy(bytes.data(), bytes.size())) {}

      char* write(char* at) const {
        std::ranges::copy(bytes, at);
        return at + size;
      }
    };

    void append_range(std::string& bytes, EventRows const& event, std::size_t first, std::size_t last) {
      constexpr std::size_t flush_bytes = 4096;
      Affix const run(event.run ? fmt::format("{},", *event.run) : "");
      Affix const prefix(event.number ? fmt::format("{},", *event.number) : "");
      Affix const suffix(event.file ? fmt::format("{}\n", *event.file) : "");
      std::vector<char> buffer(flush_bytes + (event.columns.size() + 3) * number_bytes);
      auto* at = buffer.data();
      auto const flush = [&] {
        bytes.append(buffer.data(), at);
        at = buffer.data();
      };
      for (auto row = first; row < last; ++row) {
        if (run.size > 0) at = run.write(at);
        at = prefix.write(at);
        for (auto const& column : event.columns) {
          visit_type(column.type, [&]<class T>(std::type_identity<T>) {
            auto const cell = static_cast<T const*>(column.cells)[row];
            if constexpr (std::same_as<T, std::string_view>) {
              flush();
              append_text(bytes, cell);
            } else {
              at = write_number(at, cell);
            }
          });
          *at++ = ',';
        }
        if (event.file) {
          at = suffix.write(at);
        } else {
          at[-1] = '\n';
        }
        if (at >= buffer.data() + flush_bytes) flush();
      }
      flush();
    }
  }  // namespace

  void append_text(std::string& bytes, std::string_view text) {
    bool const quoted = needs_quotes(text);
    bytes.append(quoted ? 1 : 0, '"').append(is_formula(text) ? 1 : 0, '\'');
    for (auto quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
      bytes.append(text.substr(0, quote)).append("\"\"");
      text.remove_prefix(quote + 1);
    }
    bytes.append(text).append(quoted ? 1 : 0, '"');
  }

  std::string_view without_guard(std::string_view text) {
    return text.starts_with('\'') && is_formula(text.substr(1)) ? text.substr(1) : text;
  }

  std::string cell_text(ColumnCells cells) {
    return visit_type(cells.type, [&]<class T>(std::type_identity<T>) {
      auto const cell = *static_cast<T const*>(cells.cells);
      if constexpr (std::same_as<T, std::string_view>) {
        return std::string(cell);
      } else {
        std::array<char, number_bytes> text{};
        return std::string(text.data(), write_number(text.data(), cell));
      }
    });
  }

  void append_rows(std::string& bytes, EventRows const& event) {
    if (event.rows <= 2 * rows_per_task || thread_count() == 1) {
      append_range(bytes, event, 0, event.rows);
      return;
    }
    std::vector<std::string> parts((event.rows + rows_per_task - 1) / rows_per_task);
    parallel_for_each(parts.size(), [&](std::size_t part) {
      // Neighbours in `parts` share a cache line, so each is built apart.
      std::string text;
      append_range(text, event, part * rows_per_task, std::min((part + 1) * rows_per_task, event.rows));
      parts[part] = std::move(text);
    });
    auto size = bytes.size();
    for (auto const& part : parts) size += part.size();
    bytes.reserve(size);
    for (auto const& part : parts) bytes += part;
  }
}  // namespace sluice::io
