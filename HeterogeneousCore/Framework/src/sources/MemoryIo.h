#pragma once

#include <deque>
#include <mutex>

#include "HeterogeneousCore/Framework/interface/Job.h"
#include "HeterogeneousCore/Framework/interface/Source.h"
#include "HeterogeneousCore/Framework/interface/Writer.h"

// The two ends of a pipeline whose jobs take `Events` from their caller and give them back.

namespace sluice::detail {
  class MemorySource final : public Source {
   public:
    explicit MemorySource(std::vector<MemoryPort> const& products);

    /// Before each job. The events must outlast it.
    void read_from(Events const& events) { events_ = &events, claimed_ = 0; }

    std::unique_ptr<Claim> claim(ClaimLimits limits) override;
    std::optional<double> progress() const override;
    void fill(std::size_t event, SourceContext& ctx) const;

   private:
    std::deque<OutputPort> ports_;
    Events const* events_ = nullptr;
    std::size_t claimed_ = 0;
  };

  class MemoryWriter final : public Writer {
   public:
    explicit MemoryWriter(std::vector<MemoryPort> products);

    /// The key that names the product of the port at that place.
    static std::string key_of(std::size_t place) { return fmt::format("output{}", place); }

    /// What has been committed since the last call.
    Events take();

    void format(ScopedContext const& ctx, std::string& bytes) const override;
    void commit(std::string_view bytes) override;

   private:
    std::vector<MemoryPort> products_;
    std::deque<InputPort> ports_;
    Events events_;
    mutable std::mutex mutex_;
    mutable std::vector<std::shared_ptr<void>> objects_;  ///< Products that are no bytes travel as a place in here.
  };
}  // namespace sluice::detail
