#pragma once

#include <deque>
#include <mutex>

#include "HeterogeneousCore/Framework/interface/BatchProducer.h"
#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "python/src/Channel.h"
#include "python/src/Owners.h"

// The modules through which Python takes part in a job.

namespace sluice::python {
  /// Gives the events that Python feeds.
  class PythonSource final : public Source {
   public:
    explicit PythonSource(std::shared_ptr<Channel> channel);

    void add_output(std::string const& name, ProductPlan const& plan, Side side);
    std::unique_ptr<Claim> claim(ClaimLimits limits) override;

   private:
    std::shared_ptr<Channel> channel_;
    std::deque<detail::OutputPort> outputs_;
  };

  /// Hands the products of each event that has succeeded to Python, in order. Its keys are "0", "1" and so on.
  class PythonSink final : public Writer {
   public:
    /// Without a side, a product stays where it was made.
    PythonSink(std::shared_ptr<Channel> channel, std::vector<std::optional<Side>> const& sides);

    /// Has a reader of files parse these columns too. The key is "columns".
    void ask_for(ProductPlan const& columns);

    void open(JobInfo const& job) override;
    void format(ScopedContext const& ctx, std::string& bytes) const override;
    void commit(std::string_view bytes) override;

   private:
    std::shared_ptr<Channel> channel_;
    std::deque<AnyInput> inputs_;
    std::optional<detail::InputPort> asked_;
    mutable std::mutex mutex_;
    mutable ProductReader reader_;
    mutable std::map<std::uint64_t, Result> uncommitted_;  ///< By place.
  };

  /// Calls a Python function once for each batch, with the device and a list of `Result`s that hold the inputs. It
  /// returns for each event a product, the text of a failure, or None to reject the event.
  class PythonProducer final : public BatchProducer {
   public:
    PythonProducer(std::shared_ptr<PyObject> function, std::vector<std::string> const& keys, ProductPlan const& plan,
                   Side side);

    void open(JobInfo const& job) override;
    void produce(BatchContext& batch) const override;

   private:
    std::shared_ptr<PyObject> function_;
    std::deque<AnyInput> inputs_;
    detail::OutputPort output_;
  };

  /// A list of (number, run, products).
  nb::list to_python(std::vector<Result> const& results);
}  // namespace sluice::python
