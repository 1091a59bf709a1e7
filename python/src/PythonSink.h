#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "python/src/Channel.h"

namespace sluice::python {
  /// Hands the products of the events that have succeeded to Python, in order. Its keys are "0", "1" and so on.
  class PythonSink final : public Writer {
   public:
    struct Wanted {
      std::optional<Side> side;  ///< Without one, a product stays where it was made.
      bool as_columns;           ///< Even if it was made event by event.
    };

    /// With `by_input`, all events of an input come together, and otherwise those of a batch.
    PythonSink(std::shared_ptr<Channel> channel, std::vector<Wanted> wanted, bool by_input);

    /// Has a reader of files parse these columns too. The key is "columns".
    void ask_for(ProductPlan const& columns);

    void open(JobInfo const& job) override;
    void format_batch(BatchContext& batch) const override;
    void commit(std::string_view bytes) override;

    /// After the last event.
    void flush();

    detail::ProductType const& type_of(std::size_t place) const { return inputs_.at(place).type; }

   private:
    std::shared_ptr<Channel> channel_;
    std::vector<Wanted> wanted_;
    bool by_input_;
    std::deque<AnyInput> inputs_;
    std::optional<detail::InputPort> asked_;
    mutable std::mutex mutex_;
    mutable std::map<std::uint64_t, Results> uncommitted_;  ///< By the place of the batch's first event.
    Results committed_;
  };
}  // namespace sluice::python
