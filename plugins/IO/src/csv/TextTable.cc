#include "plugins/IO/src/csv/TextTable.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/csv/Record.h"

namespace sluice::io {
  namespace {
    /// A cell takes 16 bytes, so the columns of such a block are still in the cache when they are looked at.
    constexpr std::size_t text_table_block_bytes = std::size_t{128} << 10;
  }  // namespace

  TextTable::TextTable(std::string const& path, LayoutRules rules)
      : name_(input_name(path)), rules_{{}, text_table_block_bytes, std::move(rules)} {
    rules_.layout.takes_all_as_text = true;
    cutter_ = cut_csv({path}, rules_, nullptr);
    first_ = next()();
    if (!first_->layout) std::rethrow_exception(first_->error);
    layout_ = first_->layout;
    line_ = layout_->data_line;
    std::unordered_set<std::string_view> seen;
    for (auto const& spelled : layout_->names) {
      auto const name = trimmed(spelled);
      if (!name.empty() && !seen.insert(name).second) {
        throw Error("{}: duplicate column {}; rename one", name_, excerpt(name));
      }
      names_.emplace_back(name);
    }
    if (!has_index()) return;
    names_.front() = index_name(layout_->names);
    starts_with_plain_index_ = std::ranges::all_of(cells(*first_, 0), is_row_number);
  }

  std::function<std::shared_ptr<Block const>()> TextTable::next() {
    if (first_) return [block = std::move(first_)] { return block; };
    if (!cutter_) return nullptr;
    auto stretch = cutter_->next();
    for (; !stretch; stretch = cutter_->next()) {
      if (!cutter_->wait(Deadline::max())) throw Error("interrupted while waiting for {}", name_);
    }
    if (stretch->last) cutter_.reset();
    return std::move(stretch->parse);
  }

  void TextTable::leave(Block const& block) {
    auto first_stray = block.rows;
    for (std::size_t field = 0; field < names_.size(); ++field) {
      if (!names_[field].empty()) continue;
      auto const column = cells(block, field).first(first_stray);
      first_stray = std::ranges::find_if_not(column, &std::string_view::empty) - column.begin();
    }
    if (first_stray < block.rows) {
      throw Error("{}:{}: a value stands in a column without a name", name_, line_of(block, first_stray));
    }
    if (block.bad_line) throw Error("{}:{}: {}", name_, line_ + block.bad_line->line, block.bad_line->cause);
    if (block.error) std::rethrow_exception(block.error);
    line_ += block.lines;
  }

  std::uint64_t TextTable::line_of(Block const& block, std::size_t row) const {
    return line_ + reinterpret_cast<std::uint64_t const*>(block.columns.back())[row];
  }

  std::span<std::string_view const> TextTable::cells(Block const& block, std::size_t field) {
    if (block.rows == 0) return {};
    return {reinterpret_cast<std::string_view const*>(block.columns[field]), block.rows};
  }
}  // namespace sluice::io
