#pragma once

#include <deque>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Ports.h"
#include "HeterogeneousCore/Framework/interface/Tallies.h"

namespace sluice {
  namespace detail {
    struct SLUICE_API AccumulatorPort : NonCopyable {
      AccumulatorPort(PortOwner* module, std::string accumulator_name, Side filled_on);
      virtual ~AccumulatorPort() = default;

      virtual std::size_t words() const = 0;
      virtual TallyTable table(TallyWords words) const = 0;

      /// Throws before the job has started.
      TallyWords started(std::vector<WideWord> const& sums) const;

      std::string name;
      Side side;
      PortOwner const* owner;  ///< If that is fused, other modules list this one among theirs.
      std::vector<WideWord> run_sums;
      std::vector<WideWord> job_sums;
    };

    template <class Tally>
    struct AccumulatorHandle : Handle {
      using InKernel = typename Tally::View;

      /// For `launch`.
      template <class Parameter>
      Parameter as_argument() const {
        address_for_one_event(words, "a batch has several runs, and its accumulator is of a kind of its own");
        return view;
      }

      typename Tally::View view;
      CellAddress words;
    };

    template <class Tally, Side Where>
    class DeclaredAccumulator : public AccumulatorPort {
     public:
      DeclaredAccumulator(PortOwner* module, std::string accumulator_name, Tally tally = {})
          : AccumulatorPort(module, std::move(accumulator_name), Where), tally_(std::move(tally)) {}

      /// For `prepare`, where the bins come from parameters.
      void configure(Tally tally) { tally_ = std::move(tally); }
      Tally const& tally() const { return tally_; }

      /// For `end_run`.
      typename Tally::Result of_run() const { return tally_.result(started(run_sums)); }

      /// For `close` or after it; in `end_run` it covers the runs so far.
      typename Tally::Result of_job() const { return tally_.result(started(job_sums)); }

      // For the framework.
      std::size_t words() const override { return tally_.words(); }
      TallyTable table(TallyWords sums) const override { return tally_.table(sums); }

      auto access(CellAddress sums) const {
        auto const view = tally_.view(static_cast<std::int64_t*>(sums.batch() ? nullptr : sums.pointer));
        if constexpr (Where == Side::host) {
          return view;
        } else {
          return AccumulatorHandle<Tally>{{}, view, sums};
        }
      }

     private:
      Tally tally_;
    };

    struct SLUICE_API AccumulatorReader : NonCopyable {
      AccumulatorReader(PortOwner* module, std::string const& key, std::string description);

      ParameterState reads;
      AccumulatorPort const* accumulator = nullptr;
      std::size_t maker = 0;
    };
  }  // namespace detail

  /// A `Counter`, `Total`, `Histogram` or `WeightedHistogram` over each run and over the job, which the module's
  /// kernels fill. Only events that succeed count, each once.
  template <class Tally>
  using Accumulator = detail::DeclaredAccumulator<Tally, Side::device>;

  /// One that the module fills on the host.
  template <class Tally>
  using HostAccumulator = detail::DeclaredAccumulator<Tally, Side::host>;

  /// What turns an accumulator's exact sums into a table.
  struct AccumulatorKind {
    std::string module;
    std::string name;
    std::size_t words = 0;
    std::function<TallyTable(TallyWords)> table;
  };

  /// Another module's accumulator of any kind, as a table of int64 and float64 columns. A table lasts until the next
  /// call.
  class SLUICE_API AccumulatorInput : private detail::AccumulatorReader {
   public:
    using AccumulatorReader::AccumulatorReader;

    /// For `end_run`.
    Table of_run();

    /// For `close`. In `open` it gives the columns.
    Table of_job();

    /// From `open` on, and the same two as exact sums, which those of other jobs can be added to.
    AccumulatorKind kind() const;
    TallyWords sums_of_run() const { return accumulator->started(accumulator->run_sums); }
    TallyWords sums_of_job() const { return accumulator->started(accumulator->job_sums); }

   private:
    Table hold(std::vector<detail::WideWord> detail::AccumulatorPort::* sums);

    TallyTable held_;
    std::vector<void const*> columns_;

    friend class AccumulatorInputs;
  };

  /// An `AccumulatorInput` for each item of a list in the configuration.
  class SLUICE_API AccumulatorInputs {
   public:
    AccumulatorInputs(detail::PortOwner* module, std::string const& key, std::string description);

    /// For `prepare`, which must call it once.
    std::deque<AccumulatorInput>& expand();

   private:
    detail::PortOwner* module_;
    detail::ParameterState reads_;
    detail::PortOwner items_owner_;
    std::deque<AccumulatorInput> items_;
  };
}  // namespace sluice
