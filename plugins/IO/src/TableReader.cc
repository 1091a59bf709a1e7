#include <memory>
#include <optional>
#include <utility>

#include "plugins/IO/src/FileSource.h"

namespace sluice::io {
  namespace {
    class ParsedClaim final : public Claim {
     public:
      ParsedClaim(EventBatch batch, OpenOutput const& table)
          : Claim(static_cast<Index>(batch.events.size())), batch_(std::move(batch)), table_(&table) {}

      void fill(Index place, SourceContext& ctx) const override {
        auto const& event = batch_.events[place];
        ctx.set_number(event.number);
        if (event.run) ctx.set_run(*event.run);
        ctx.set_origin(event.input, event.line);
        batch_.copy(event, table_->schema(), ctx.make(*table_, static_cast<Index>(event.rows)));
      }

     private:
      EventBatch batch_;
      OpenOutput const* table_;
    };

    class TableReader final : public FileSource {
     public:
      void open(JobInfo const& /*job*/) override { reader_ = open_files(); }

      std::unique_ptr<Claim> claim(ClaimLimits limits) override {
        auto batch = reader_->read(limits.events, limits.bytes, limits.may_block);
        if (batch.events.empty() && reader_->at_end()) return nullptr;
        return std::make_unique<ParsedClaim>(std::move(batch), table());
      }

      std::optional<double> progress() const override { return reader_->progress(); }

     private:
      std::unique_ptr<EventReader> reader_;
    };
  }  // namespace

  SLUICE_MODULE(TableReader, "Reads events from CSV files");
}  // namespace sluice::io
