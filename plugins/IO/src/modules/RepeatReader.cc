#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "HeterogeneousCore/Memory/interface/Buffer.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "plugins/IO/src/events/EventCycle.h"
#include "plugins/IO/src/modules/FileSource.h"

namespace sluice::io {
  namespace {
    // Uploads join only where events are neighbours in memory. So for a device, a short input is stored several times
    // over, until it is as large as a batch gets.
    constexpr std::size_t enough_bytes = std::size_t{64} << 20;
    constexpr std::size_t enough_events = std::size_t{1} << 16;

    constexpr std::size_t usual_addresses = 16;

    class RepeatReader final : public FileSource {
     public:
      void open(JobInfo const& job) override {
        parsed_ = open_files()->read_all(job.events.value_or(SIZE_MAX));
        total_ = job.events.value_or(parsed_.events.size());
        if (parsed_.events.empty()) {
          if (total_ > 0 && !interrupted()) throw Error("the input has no events to repeat");
          return;
        }
        row_bytes_ = row_bytes(table().schema());
        lay_out(job.device.backend() != Backend::cpu);
        store(job.device);
        // Text cells point into the parsed blocks.
        if (std::ranges::count(table().schema(), ColumnType::text, &Column::type) == 0) parsed_.pieces.clear();
      }

      std::unique_ptr<Claim> claim(ClaimLimits limits) override {
        if (claimed_ == total_ || cycle_.events() == 0) return nullptr;
        auto const fitting = cycle_.events_within(claimed_ % cycle_.events(), limits.bytes / row_bytes_);
        auto const events =
            std::clamp<std::uint64_t>(fitting, 1, std::min<std::uint64_t>(limits.events, total_ - claimed_));
        claimed_ += events;
        return std::make_unique<Repeats>(*this, claimed_ - events, static_cast<Index>(events));
      }

      std::optional<double> progress() const override {
        return total_ == 0 ? 1 : static_cast<double>(claimed_) / static_cast<double>(total_);
      }

     private:
      class Repeats final : public Claim {
       public:
        Repeats(RepeatReader const& reader, std::uint64_t first, Index events)
            : Claim(events), reader_(&reader), first_(first) {}

        void fill(Index event, SourceContext& ctx) const override { reader_->lend(first_ + event, ctx); }

       private:
        RepeatReader const* reader_;
        std::uint64_t first_;
      };

      using Addresses = boost::container::small_vector<void*, usual_addresses>;

      EventBatch::Event const& original(std::size_t event) const {
        return parsed_.events[event % parsed_.events.size()];
      }

      void lay_out(bool for_device) {
        do {
          for (auto const& event : parsed_.events) cycle_.add(event.rows);
        } while (for_device && cycle_.events() < std::min<std::uint64_t>(total_, enough_events) &&
                 cycle_.rows() * row_bytes_ < enough_bytes);
      }

      void store(Device device) {
        for (auto const& column : table().schema()) {
          auto const bytes = static_cast<std::int64_t>(cycle_.rows() * size_of(column.type));
          if (bytes > max_index)
            throw Error("column '{}' is too large to repeat: it has {} bytes, and the limit is {}", column.name, bytes,
                        max_index);
          columns_.push_back(make_uncached_pinned<std::byte>(device, bytes));
          cell_bytes_.push_back(size_of(column.type));
        }
        for (std::size_t event = 0; event < cycle_.events(); ++event) {
          auto const places = addresses(event);
          parsed_.copy({&original(event), 1}, table().schema(), {places.data(), places.size()});
        }
      }

      Addresses addresses(std::size_t event) const {
        Addresses places;
        for (std::size_t column = 0; column < columns_.size(); ++column) {
          places.push_back(columns_[column].data() + cycle_.first_row(event) * cell_bytes_[column]);
        }
        return places;
      }

      void lend(std::uint64_t number, SourceContext& ctx) const {
        auto const event = number % cycle_.events();
        auto const& origin = original(event);
        auto const places = addresses(event);
        if (origin.run) ctx.set_run(*origin.run);
        ctx.set_origin(origin.input, origin.line);
        ctx.lend(table(), static_cast<Index>(origin.rows), {places.data(), places.size()});
      }

      EventBatch parsed_;
      EventCycle cycle_;
      std::vector<PinnedBuffer<std::byte>> columns_;
      std::vector<std::size_t> cell_bytes_;
      std::size_t row_bytes_ = 0;
      std::uint64_t total_ = 0;
      std::uint64_t claimed_ = 0;
    };
  }  // namespace

  SLUICE_MODULE(RepeatReader, "Holds the events of files in memory and repeats them, for benchmarks");
}  // namespace sluice::io
