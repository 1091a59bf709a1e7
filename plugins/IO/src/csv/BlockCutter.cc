#include "plugins/IO/src/csv/BlockCutter.h"

#include <algorithm>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/csv/Record.h"

namespace sluice::io {
  BlockCutter::BlockCutter(ByteStream& source, std::string name, std::string encoding, FindLayout find_layout,
                           std::size_t block_bytes)
      : stream_(source, std::move(name), std::move(encoding)),
        find_layout_(std::move(find_layout)),
        block_bytes_(block_bytes) {}

  std::optional<TextBlock> BlockCutter::next() {
    while (true) {
      TextBlock block;
      auto const supply = fill(block);
      if (cut(block, supply)) return block;
      if (supply == Supply::quiet) return std::nullopt;
    }
  }

  BlockCutter::Supply BlockCutter::fill(TextBlock& block) {
    // Doubling keeps a long line or preamble from being scanned once for each block of it.
    auto const capacity = std::max(block_bytes_, 2 * left_over_.size() + 2) - 1;
    block.storage = std::make_shared<Bytes>(capacity + 1);  // with room for a missing last line end
    auto size = left_over_.copy(block.storage->data(), left_over_.size());
    auto supply = Supply::more;
    try {
      while (size < capacity && supply == Supply::more) {
        auto const count = stream_.read({block.storage->data() + size, capacity - size});
        size += count.value_or(0);
        if (count.value_or(0) == 0) supply = count ? Supply::ended : Supply::quiet;
      }
    } catch (Error const&) {
      block.error = std::current_exception();
      supply = Supply::failed;
    }
    block.text = {block.storage->data(), size};
    return supply;
  }

  bool BlockCutter::cut(TextBlock& block, Supply supply) {
    auto text = block.text;
    // Reading stops at a line that is too long, and whatever parses it says so.
    auto const is_overlong = [&](std::size_t whole) { return text.size() - whole > max_line_bytes + 1; };
    auto const end_here = [&] {
      block.last = true;
      if (!text.empty() && !is_line_end(text.back())) {
        auto const end = static_cast<std::size_t>(text.data() - block.storage->data()) + text.size();
        block.storage->data()[end] = '\n';
        text = {text.data(), text.size() + 1};
      }
    };
    if (supply == Supply::ended || is_overlong(whole_lines(text))) end_here();
    if (!layout_) {
      auto layout = find_layout_(block.last ? text : text.substr(0, whole_lines(text)), block.last);
      if (!layout) {
        left_over_ = text;
        block.text = {};
        block.last = supply == Supply::failed;
        return block.last;
      }
      text.remove_prefix(layout->data_offset);
      layout_ = std::make_shared<Layout const>(std::move(*layout));
    }
    auto const whole = block.last ? text.size() : whole_records(text, layout_->separator);
    if (is_overlong(whole)) end_here();
    block.text = block.last ? text : text.substr(0, whole);
    block.layout = layout_;
    block.last = block.last || supply == Supply::failed;
    left_over_ = text.substr(block.text.size());
    return block.last || !block.text.empty();
  }
}  // namespace sluice::io
