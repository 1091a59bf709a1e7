#include "plugins/IO/src/csv/FileRanges.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "plugins/IO/src/csv/BlockParser.h"
#include "plugins/IO/src/csv/Record.h"

namespace sluice::io {
  namespace {
    /// Read beyond a range at first, for the rest of its last record.
    constexpr std::size_t usual_overhang_bytes = 2048;

    /// The first place after `from` where a line starts, if `text` shows one.
    std::optional<std::size_t> next_line_start(std::string_view text, std::size_t from) {
      auto const line_end = text.find_first_of("\r\n", from);
      if (line_end == std::string_view::npos) return std::nullopt;
      return skip_line_end(text.data() + line_end, text.data() + text.size()) - text.data();
    }

    /// The first place at or after `least` where a record of `lines` ends. One starts at their start.
    std::optional<std::size_t> record_border(std::string_view lines, std::size_t least, char separator) {
      auto const line_start = next_line_start(lines, least - 1);
      if (!line_start) return std::nullopt;
      auto const whole = closed_records(lines.substr(0, *line_start), separator);
      if (whole == *line_start) return whole;
      auto const open = split_record(lines.substr(whole), separator);
      if (open.fault == QuoteFault::unclosed) return std::nullopt;
      return next_line_start(lines, whole + open.bytes);
    }
  }  // namespace

  FileRanges::FileRanges(std::string path, FileStamp stamp, std::uint64_t begin, std::uint64_t end,
                         std::shared_ptr<Layout const> layout, CutRules const& rules)
      : path_(std::move(path)),
        file_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
        stamp_(stamp),
        whole_{begin, end},
        layout_(std::move(layout)),
        rules_(&rules),
        dealt_(begin),
        settled_(begin) {
    if (!file_.is_open()) throw Error("{}: cannot open: {}", path_, system_failure());
  }

  FileCutter::Stretch FileRanges::next() {
    // With its overhang, a range then fits a buffer of a block's size.
    auto const size = rules_->block_bytes - std::min(rules_->block_bytes / 2, 2 * usual_overhang_bytes);
    std::scoped_lock const lock(mutex_);
    auto const begin = std::max(dealt_, settled_);
    dealt_ = std::min(begin + size, whole_.end);
    auto const range = unsettled_.emplace_back(std::make_shared<Range>(Range{{begin, dealt_}}));
    return {[self = shared_from_this(), range] { return self->parse(*range); }, dealt_ == whole_.end};
  }

  std::shared_ptr<Block const> FileRanges::parse(Range& range) {
    auto const guess = read_records(range.bytes, false);
    {
      std::scoped_lock const lock(mutex_);
      range.assumed = guess.extent;
    }
    auto block = parse_block(guess.block, rules_->schema);
    auto const start = find_start(range);
    if (std::min(start, range.bytes.end) == guess.extent.begin) return block;
    return parse_block(read_records({start, range.bytes.end}, true).block, rules_->schema);
  }

  std::uint64_t FileRanges::find_start(Range const& range) {
    std::scoped_lock const lock(mutex_);
    while (!range.start) {
      auto& first = *unsettled_.front();
      auto const start = settled_;
      if (start < first.bytes.end) {
        bool const was_right = first.assumed && first.assumed->begin == start;
        settled_ = was_right ? first.assumed->end : read_records({start, first.bytes.end}, true).extent.end;
      }
      first.start = start;
      unsettled_.pop_front();
    }
    return *range.start;
  }

  /// The records that start among `bytes`. If there are none, their extent is empty and at the end of `bytes`.
  FileRanges::Records FileRanges::read_records(Extent bytes, bool starts_at_record) const {
    Records records{.block = {}, .extent = {bytes.end, bytes.end}};
    auto& block = records.block;
    block.layout = layout_;
    block.last = bytes.end == whole_.end;
    block.share_read = static_cast<double>(bytes.end - whole_.begin) /
                       static_cast<double>(std::max<std::uint64_t>(whole_.end - whole_.begin, 1));
    if (bytes.begin >= bytes.end) return records;
    // The byte before shows whether a line starts at the first.
    auto const from = bytes.begin - (starts_at_record ? 0 : 1);
    auto const own = bytes.end - from;
    for (auto overhang = usual_overhang_bytes;; overhang *= 2) {
      auto const to = std::min(bytes.end + overhang, whole_.end);
      block.storage = std::make_shared<Bytes>(to - from + 1);
      read(block.storage->data(), {from, to});
      block.storage->data()[to - from] = '\n';
      std::string_view const text(block.storage->data(), to - from);
      std::string_view const ended(text.data(), text.size() + (is_line_end(text.back()) ? 0 : 1));
      auto const lines = to == whole_.end ? ended : text.substr(0, whole_lines(text));
      auto const first = starts_at_record ? 0 : next_line_start(lines, 0).value_or(own);
      if (first >= own) return records;
      auto const size =
          first < lines.size() ? record_border(lines.substr(first), own - first, layout_->separator) : std::nullopt;
      // A record that is too long or never closed is passed on as far as it was read, and the parser says so.
      if (!size && to < whole_.end && overhang <= max_line_bytes) continue;
      block.text = ended.substr(first, size.value_or(std::string_view::npos));
      records.extent = {from + first, std::min(from + first + block.text.size(), to)};
      return records;
    }
  }

  void FileRanges::read(char* into, Extent bytes) const {
    while (bytes.begin < bytes.end) {
      auto const count = ::pread(file_.number(), into, bytes.end - bytes.begin, static_cast<off_t>(bytes.begin));
      if (count == 0) throw_changed_input(path_);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw Error("{}: cannot read: {}", path_, system_failure());
      into += count;
      bytes.begin += static_cast<std::uint64_t>(count);
    }
    struct stat status{};
    if (::fstat(file_.number(), &status) != 0 || FileStamp(status) != stamp_) throw_changed_input(path_);
  }
}  // namespace sluice::io
