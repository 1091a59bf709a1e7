#include "plugins/IO/src/columnar/ColumnPlan.h"
#include "plugins/IO/src/events/ChunkQueue.h"
#include "plugins/IO/src/events/FileCutter.h"

namespace sluice::io {
  namespace {
    /// Nothing, unless the feeder has told the number of an event that has no row to show it.
    std::optional<EventKey> key_of_empty_event(ColumnPlan const& plan, ChunkSource::Repeated const& repeated) {
      if (plan.file->chunks > 0 || !plan.layout->has_keys()) return std::nullopt;
      EventKey key;
      for (auto const& [field, part] :
           {std::pair(plan.layout->event_field, &EventKey::event), std::pair(plan.layout->run_field, &EventKey::run)}) {
        if (!field) continue;
        auto const number = repeated.find(plan.file->columns[*field].name);
        if (number == repeated.end()) return std::nullopt;
        key.*part = number->second;
      }
      return key;
    }

    /// To the reading ahead, all chunks are one pipe. To the reader, each has a last block, as a file has.
    class ChunkCutter final : public FileCutter {
     public:
      explicit ChunkCutter(CutRules const& rules) : rules_(&rules) {}

      std::optional<Stretch> next() override {
        std::optional<EventKey> empty_event;  // Such a chunk has only one stretch.
        if (!plan_) {
          if (rules_->chunks->has_ended()) return Stretch{after_all_chunks, true};
          auto chunk = rules_->chunks->pop();
          if (!chunk) return std::nullopt;
          plan_ = std::make_shared<ColumnPlan>(chunk_name(chunk->place), *rules_, std::move(chunk->table));
          unread_ = std::move(chunk->unread);
          empty_event = key_of_empty_event(*plan_, chunk->repeated);
          next_ = 0;
        }
        bool const last = next_ + 1 >= plan_->file->chunks;
        auto parse = [plan = plan_, unread = unread_, empty_event, place = next_++, last] {
          auto block = place < plan->file->chunks ? plan->read(place) : std::make_shared<Block>();
          if (empty_event) block->groups.push_back({*empty_event, 0, 0});
          block->layout = plan->layout;
          block->last = last;
          return block;
        };
        if (last) {
          plan_.reset();
          unread_.reset();
        }
        return Stretch{std::move(parse), false, weight};
      }

      bool wait(Deadline deadline) const override { return rules_->chunks->wait(deadline); }

     private:
      static constexpr std::size_t weight = 2;

      static std::shared_ptr<Block const> after_all_chunks() {
        auto block = std::make_shared<Block>();
        block->last = block->ends_chunks = true;
        return block;
      }

      CutRules const* rules_;
      std::shared_ptr<ColumnPlan> plan_;
      std::shared_ptr<void> unread_;
      std::size_t next_ = 0;
    };
  }  // namespace

  std::unique_ptr<FileCutter> cut_chunks(CutRules const& rules) { return std::make_unique<ChunkCutter>(rules); }
}  // namespace sluice::io
