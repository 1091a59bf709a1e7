#include <algorithm>

#include "HeterogeneousCore/Table/interface/ComparedColumn.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/csv/BlockParser.h"
#include "plugins/IO/src/csv/EventStart.h"
#include "plugins/IO/src/csv/FileRanges.h"
#include "plugins/IO/src/csv/Preamble.h"
#include "plugins/IO/src/events/FileCutter.h"

namespace sluice::io {
  namespace {
    std::optional<Layout> find_csv_layout(std::string_view top, bool complete, CutRules const& rules,
                                          std::string const& name) {
      auto const ordinary = without_compared(rules.schema);
      auto layout = read_preamble(top, complete, ordinary, name, rules.layout.renames);
      if (!layout) return layout;
      apply_rules(*layout, rules.layout, ordinary, name);
      add_compared_fields(*layout, rules.schema);
      if (rules.layout.takes_all_as_text) {
        layout->is_all_text = true;
        layout->names.resize(layout->named_fields());
        for (std::size_t field = 0; field < layout->names.size(); ++field) layout->fields.emplace_back(field);
        layout->fields.emplace_back();  // for the column of lines
      }
      return layout;
    }

    /// Reads the top of a file as a stream, and the rest too unless that can be dealt out as ranges of bytes.
    class CsvCutter final : public FileCutter {
     public:
      CsvCutter(FileSlice const& slice, CutRules const& rules, std::shared_ptr<InputFile> opened)
          : path_(slice.path), rules_(&rules), stamp_(path_ == "-" ? FileStamp() : stamp_of(path_)) {
        // A regular file is opened anew, so that its top and its ranges are those of the one that has the stamp.
        file_ = opened && stamp_.bytes == 0 ? std::move(opened) : std::make_shared<InputFile>(path_);
        auto const find_layout = [&rules, name = file_->name()](std::string_view top, bool complete) {
          return find_csv_layout(top, complete, rules, name);
        };
        auto& cutter = cutter_.emplace(*file_, file_->name(), rules.layout.encoding, find_layout, rules.block_bytes);
        if (stamp_.bytes > 0 || !slice.is_whole()) first_ = cutter.next();
        bool const has_ranges = first_ && first_->layout && !first_->error && cutter.reads_plain_text();
        if (!slice.is_whole() && has_ranges && first_->layout->has_keys()) {
          keep_to(slice, *first_);
          first_.reset();
        } else if (!slice.is_whole() && !slice.has_middle()) {
          first_.reset();
          cutter_.reset();
        } else if (has_ranges && !first_->last) {
          deal_out(first_->layout->data_offset + first_->text.size(), stamp_.bytes, first_->layout);
        }
      }

      std::optional<Stretch> next() override {
        if (!first_ && ranges_) return ranges_->next();
        if (!first_ && !cutter_) return last_stretch();
        auto text = first_ ? std::exchange(first_, std::nullopt) : cutter_->next();
        if (!text) return std::nullopt;
        text->share_read = file_->share_read();
        if (ranges_) file_.reset();
        return Stretch{[text = *text, rules = rules_] { return parse_block(text, rules->schema); }, text->last};
      }

      bool wait(Deadline deadline) const override { return !file_ || file_->wait(deadline); }

     private:
      void deal_out(std::uint64_t begin, std::uint64_t end, std::shared_ptr<Layout const> layout) {
        if (begin > end) return;  // The files of /sys, for one, have more than their size says.
        ranges_ = std::make_shared<FileRanges>(path_, stamp_, begin, end, std::move(layout), *rules_);
        cutter_.reset();
      }

      void keep_to(FileSlice const& slice, TextBlock const& first) {
        auto layout = *first.layout;
        auto const top = parse_block(first, rules_->schema);
        layout.top_has_decimal_commas = std::ranges::count(top->mark_uses, Mark::comma, &Block::MarkUse::mark) > 0;
        cutter_.reset();
        file_.reset();
        auto const start_after = [&](std::uint64_t offset, std::uint64_t limit) {
          return offset == 0 ? layout.data_offset
                             : find_event_start(slice.path, layout, rules_->schema, offset, limit, slice.size);
        };
        auto const found = start_after(slice.begin, slice.end);
        if (!found) return;
        // The line end that a last line lacks counts in `data_offset`.
        auto const begin = std::min(*found, slice.size);
        auto const end = start_after(slice.end, slice.size).value_or(slice.size);
        if (begin > end) throw Error("{}: its quotes leave in doubt where rows start; use fewer shards", slice.path);
        if (slice.begin > 0) {
          layout.bytes_not_counted = begin;
          layout.data_line = 1;
        }
        deal_out(begin, end, std::make_shared<Layout const>(std::move(layout)));
      }

      std::string path_;
      CutRules const* rules_;
      FileStamp stamp_;  ///< With 0 bytes unless it is a regular file.
      std::shared_ptr<InputFile> file_;
      // What is left to hand out, in this order. None of them if the file is another shard's.
      std::optional<TextBlock> first_;
      std::shared_ptr<FileRanges> ranges_;
      std::optional<BlockCutter> cutter_;
    };
  }  // namespace

  std::unique_ptr<FileCutter> cut_csv(FileSlice const& slice, CutRules const& rules,
                                      std::shared_ptr<InputFile> opened) {
    return std::make_unique<CsvCutter>(slice, rules, std::move(opened));
  }
}  // namespace sluice::io
