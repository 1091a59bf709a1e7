#include "plugins/IO/src/csv/EventStart.h"

#include <algorithm>

#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "plugins/IO/src/csv/BlockParser.h"
#include "plugins/IO/src/csv/Record.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t smallest_window = 4096;
    constexpr std::size_t largest_window = 2 * max_line_bytes;
    constexpr int most_guesses = 1000;

    std::string read_range(InputFile& file, std::uint64_t begin, std::uint64_t end) {
      std::string bytes(end - begin, '\0');
      file.keep_to(begin, end);
      std::size_t size = 0;
      while (auto const count = file.read(std::span(bytes).subspan(size)).value_or(0)) size += count;
      bytes.resize(size);
      return bytes;
    }

    /// `text` ends in a line end.
    std::size_t skip_lines(std::string_view text, std::size_t from, std::size_t lines) {
      auto const* const end = text.data() + text.size();
      auto const* at = text.data() + from;
      for (; lines > 0 && at != end; --lines) at = skip_line_end(find_line_end(at), end);
      return at - text.data();
    }

    class Search {
     public:
      Search(std::string const& path, Layout const& layout, Schema const& schema)
          : file_(path), layout_(std::make_shared<Layout const>(layout)), schema_(&schema) {}

      // Only the top of the file can tell whether a line lies inside a quoted cell. So this starts twice the longest
      // record earlier, and starts anew after each line that is no row: a wrong guess does not last that long. A cut
      // that fell inside a cell all the same would fail the shard before it, whose last quote is then never closed.
      std::uint64_t record_start_before(std::uint64_t offset) {
        auto const from = offset - std::min<std::uint64_t>(offset - layout_->data_offset, largest_window);
        auto const bytes = read_range(file_, from, offset);
        auto const lines = std::string_view(bytes).substr(0, whole_lines(bytes));
        if (from == layout_->data_offset || lines.find('"') == std::string_view::npos) {
          return from + records_in(lines).size();
        }
        auto at = skip_lines(lines, 0, 1);
        for (int guess = 0; guess < most_guesses; ++guess) {
          auto const records = records_in(lines.substr(at));
          if (auto const bad_line = parse(records)->bad_line) {
            at = skip_lines(lines, at, bad_line->line + 1);
          } else if (at += records.size(); lines.size() - at > max_line_bytes) {
            at = skip_lines(lines, at, 1);
          } else {
            return from + at;
          }
        }
        return from + lines.size();
      }

      /// A faulty row counts as the start of an event, so that one shard meets it and says what is wrong.
      std::optional<std::uint64_t> next_event_start(std::uint64_t at, std::uint64_t limit, std::uint64_t size) {
        std::optional<EventKey> key;
        for (auto window = smallest_window; at < size; window = std::min(2 * window, largest_window)) {
          auto bytes = read_range(file_, at, std::min(at + window, size));
          bool const is_all = at + window >= size;
          if (is_all && (bytes.empty() || !is_line_end(bytes.back()))) bytes += '\n';
          auto const text =
              is_all ? std::string_view(bytes) : records_in(std::string_view(bytes).substr(0, whole_lines(bytes)));
          if (text.empty() && window == largest_window) return at;
          auto const block = parse(text);
          for (auto const& group : block->groups) {
            if (key.value_or(group.key) != group.key) return at + skip_lines(text, 0, group.line);
            key = group.key;
          }
          if (auto const& bad_line = block->bad_line) return at + skip_lines(text, 0, bad_line->line);
          if (at >= limit && !block->groups.empty()) return std::nullopt;
          at += text.size();
        }
        return size;
      }

     private:
      std::string_view records_in(std::string_view lines) const {
        return lines.substr(0, whole_records(lines, layout_->separator));
      }

      std::shared_ptr<Block const> parse(std::string_view text) const {
        return parse_block({.storage = {}, .text = text, .layout = layout_, .error = {}, .share_read = {}}, *schema_);
      }

      InputFile file_;
      std::shared_ptr<Layout const> layout_;
      Schema const* schema_;
    };
  }  // namespace

  std::optional<std::uint64_t> find_event_start(std::string const& path, Layout const& layout, Schema const& schema,
                                                std::uint64_t offset, std::uint64_t limit, std::uint64_t size) {
    if (offset >= size || layout.data_offset >= size) return size;
    Search search(path, layout, schema);
    return search.next_event_start(search.record_start_before(std::max<std::uint64_t>(offset, layout.data_offset)),
                                   limit, size);
  }

  std::uint64_t count_lines_before(std::string const& path, std::uint64_t offset) {
    InputFile file(path);
    std::uint64_t lines = 0;
    for (std::uint64_t at = 0; at < offset; at += largest_window) {
      // One byte more, to see whether a CR at the end is half of a CRLF.
      auto const text = read_range(file, at, std::min(at + largest_window + 1, offset));
      lines += count_line_ends(text) - (text.size() > largest_window && is_line_end(text.back()) ? 1 : 0);
    }
    return lines;
  }
}  // namespace sluice::io
