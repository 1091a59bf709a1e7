#include "HeterogeneousCore/Framework/interface/Generator.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

#include <algorithm>

namespace sluice {
  namespace {
    constexpr std::uint64_t default_events = 1000;

    class GeneratorClaim final : public Claim {
     public:
      GeneratorClaim(Index events, std::uint64_t first, Generator const& generator)
          : Claim(events), first_(first), generator_(&generator) {}

      void fill_batch(Index first, BatchContext& batch) const override {
        batch.set_first_number(first_ + first);
        generator_->generate_batch(batch);
      }

     private:
      std::uint64_t first_;
      Generator const* generator_;
    };
  }  // namespace

  void Generator::generate(SourceContext&) const {
    throw Error("a generator overrides `generate` or `generate_batch`");
  }

  void Generator::generate_batch(BatchContext& batch) const {
    batch.fill_each([this](Index, SourceContext& ctx) { generate(ctx); });
  }

  bool Generator::keep_to(Shard shard) {
    shard_ = shard;
    return true;
  }

  void Generator::open(JobInfo const& job) {
    first_ = shard_.begin(job.events.value_or(default_events));
    total_ = shard_.end(job.events.value_or(default_events)) - first_;
    claimed_ = 0;
  }

  std::unique_ptr<Claim> Generator::claim(ClaimLimits limits) {
    std::uint64_t const fitting = std::max<std::size_t>(1, limits.bytes / std::max<std::size_t>(1, event_bytes()));
    auto const most = std::clamp(most_events_from(first_ + claimed_), 1, limits.events);
    auto const events = std::min({fitting, static_cast<std::uint64_t>(most), total_ - claimed_});
    if (events == 0) return nullptr;
    claimed_ += events;
    return std::make_unique<GeneratorClaim>(static_cast<Index>(events), first_ + claimed_ - events, *this);
  }

  std::optional<double> Generator::progress() const {
    return total_ == 0 ? 1 : static_cast<double>(claimed_) / static_cast<double>(total_);
  }
}  // namespace sluice
