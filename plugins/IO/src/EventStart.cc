#include "plugins/IO/src/EventStart.h"

#include <algorithm>

#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "plugins/IO/src/BlockParser.h"
#include "plugins/IO/src/Record.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t smallest_window = 4096;
    constexpr std::size_t largest_window = 2 * max_line_bytes;
    /// Past this many faulty lines the rest is left to the shard before, which will name the first.
    constexpr int most_restarts = 100'000;

    std::string read_range(detail::InputFile& file, std::uint64_t begin, std::uint64_t end) {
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

    // A line may lie inside a quoted cell, and only the start of the file could tell. Such a line seldom reads as a
    // row, and the quote that ends the cell has no partner; the search starts anew after either. A cut that fell inside
    // a cell all the same would fail the shard before it, whose last quote is then never closed.
    class Search {
     public:
      Search(std::string const& path, Layout const& layout, std::uint64_t offset, std::uint64_t size)
          : file_(path), at_(offset), size_(size) {
        auto keys = std::make_shared<Layout>(layout);
        keys->fields.clear();
        keys->untyped_fields.clear();
        layout_ = keys;
      }

      std::uint64_t run() {
        while (at_ < size_ && restarts_ < most_restarts) {
          auto const end = std::min(at_ + window_, size_);
          auto text = read_range(file_, at_, end);
          if (end == size_ && (text.empty() || !is_line_end(text.back()))) text += '\n';
          if (end < size_) text.resize(whole_lines(text));
          if (auto const start = step(text, end == size_)) return *start;
        }
        return size_;
      }

     private:
      std::optional<std::uint64_t> step(std::string_view lines, bool is_all) {
        auto const text = in_line_ || is_all ? lines : lines.substr(0, whole_records(lines, layout_->separator));
        if (text.empty() && window_ < largest_window) {
          window_ *= 2;
        } else if (lines.empty()) {
          restart(window_);
          in_line_ = true;
        } else if (std::exchange(in_line_, false) || text.empty()) {
          restart(skip_lines(lines, 0, 1));
        } else {
          return search(text);
        }
        return std::nullopt;
      }

      std::optional<std::uint64_t> search(std::string_view text) {
        auto const block =
            parse_block({.storage = {}, .text = text, .layout = layout_, .error = {}, .share_read = {}}, {});
        for (auto const& group : block->groups) {
          if (block->bad_line && group.line >= block->bad_line->line) break;
          if (auto const before = std::exchange(key_, group.key); !before || before == group.key) continue;
          auto const start = skip_lines(text, 0, group.line);
          pass(text.substr(0, start));
          if (quotes_ % 2 == 0) return at_;
          at_ = last_quote_;
          restart(0);
          in_line_ = true;
          return std::nullopt;
        }
        if (block->bad_line) {
          restart(skip_lines(text, 0, block->bad_line->line + 1));
        } else {
          pass(text);
          window_ = std::min(2 * window_, largest_window);
        }
        return std::nullopt;
      }

      void pass(std::string_view text) {
        if (auto const quote = text.rfind('"'); quote != std::string_view::npos) {
          last_quote_ = at_ + quote;
          quotes_ += std::ranges::count(text, '"');
        }
        at_ += text.size();
      }

      void restart(std::size_t after) {
        at_ += after;
        window_ = smallest_window;
        key_.reset();
        quotes_ = 0;
        ++restarts_;
      }

      detail::InputFile file_;
      std::shared_ptr<Layout const> layout_;
      std::uint64_t at_;
      std::uint64_t size_;
      std::size_t window_ = smallest_window;
      bool in_line_ = true;
      int restarts_ = 0;
      std::optional<EventKey> key_;
      std::size_t quotes_ = 0;
      std::uint64_t last_quote_ = 0;
    };
  }  // namespace

  std::uint64_t find_event_start(std::string const& path, Layout const& layout, std::uint64_t offset,
                                 std::uint64_t size) {
    return Search(path, layout, std::max<std::uint64_t>(offset, layout.data_offset), size).run();
  }

  std::uint64_t count_lines_before(std::string const& path, std::uint64_t offset) {
    detail::InputFile file(path);
    std::uint64_t lines = 0;
    for (std::uint64_t at = 0; at < offset; at += largest_window) {
      // One byte more, to see whether a CR at the end is half of a CRLF.
      auto const text = read_range(file, at, std::min(at + largest_window + 1, offset));
      lines += count_line_ends(text) - (text.size() > largest_window && is_line_end(text.back()) ? 1 : 0);
    }
    return lines;
  }
}  // namespace sluice::io
