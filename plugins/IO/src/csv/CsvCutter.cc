#include <algorithm>

#include "HeterogeneousCore/Table/interface/ComparedColumn.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/csv/BlockParser.h"
#include "plugins/IO/src/csv/EventStart.h"
#include "plugins/IO/src/csv/Preamble.h"
#include "plugins/IO/src/events/FileCutter.h"

namespace sluice::io {
  namespace {
    class CsvCutter final : public FileCutter {
     public:
      CsvCutter(FileSlice const& slice, CutRules const& rules, std::shared_ptr<InputFile> opened)
          : rules_(&rules), file_(opened ? std::move(opened) : std::make_shared<InputFile>(slice.path)) {
        auto const find_layout = [&rules, name = file_->name()](std::string_view top, bool complete) {
          auto const ordinary = without_compared(rules.schema);
          auto layout = read_preamble(top, complete, ordinary, name, rules.layout.renames);
          if (!layout) return layout;
          apply_rules(*layout, rules.layout, ordinary, name);
          add_compared_fields(*layout, rules.schema);
          return layout;
        };
        auto& cutter = cutter_.emplace(*file_, file_->name(), find_layout, rules.block_bytes);
        if (!slice.is_whole()) keep_to(slice, cutter);
      }

      std::optional<Stretch> next() override {
        if (!cutter_) return last_stretch();
        auto text = first_ ? std::exchange(first_, std::nullopt) : cutter_->next();
        if (!text) return std::nullopt;
        text->share_read = file_->share_read();
        auto const held = std::make_shared<TextBlock>(std::move(*text));
        return Stretch{[held, rules = rules_] { return parse_block(*held, rules->schema); }, held->last};
      }

      bool wait(Deadline deadline) const override { return file_->wait(deadline); }

     private:
      void keep_to(FileSlice const& slice, BlockCutter& cutter) {
        first_ = cutter.next();
        if (!first_ || !first_->layout || !first_->layout->has_keys() || !cutter.reads_plain_text()) {
          if (!slice.has_middle()) cutter_.reset();
          return;
        }
        auto layout = *first_->layout;
        auto const top = parse_block(*first_, rules_->schema);
        layout.top_has_decimal_commas = std::ranges::count(top->mark_uses, Mark::comma, &Block::MarkUse::mark) > 0;
        first_.reset();
        auto const start_after = [&](std::uint64_t offset, std::uint64_t limit) {
          return offset == 0 ? layout.data_offset
                             : find_event_start(slice.path, layout, rules_->schema, offset, limit, slice.size);
        };
        auto const found = start_after(slice.begin, slice.end);
        if (!found) return cutter_.reset();
        // The line end that a last line lacks counts in `data_offset`.
        auto const begin = std::min(*found, slice.size);
        auto const end = start_after(slice.end, slice.size).value_or(slice.size);
        if (begin > end) throw Error("{}: its quotes leave in doubt where rows start; use fewer shards", slice.path);
        if (slice.begin > 0) {
          layout.bytes_not_counted = begin;
          layout.data_line = 1;
        }
        file_->keep_to(begin, end);
        cutter.start_anew(std::move(layout));
      }

      CutRules const* rules_;
      std::shared_ptr<InputFile> file_;
      std::optional<BlockCutter> cutter_;  ///< None if the file is another shard's.
      std::optional<TextBlock> first_;
    };
  }  // namespace

  std::unique_ptr<FileCutter> cut_csv(FileSlice const& slice, CutRules const& rules,
                                      std::shared_ptr<InputFile> opened) {
    return std::make_unique<CsvCutter>(slice, rules, std::move(opened));
  }
}  // namespace sluice::io
