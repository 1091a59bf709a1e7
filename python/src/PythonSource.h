#pragma once

#include <deque>

#include "python/src/Channel.h"

namespace sluice::python {
  /// Gives the events that Python feeds.
  class PythonSource final : public Source {
   public:
    /// One of the first event's columns that some module reads.
    struct GatheredColumn {
      std::size_t place;  ///< In `given`.
      DType const* type;
    };

    explicit PythonSource(std::shared_ptr<Channel> channel);

    /// `long_numbers` are as in `OutputPort`.
    void add_output(std::string const& name, ProductPlan const& plan, Side side, std::vector<std::string> long_numbers);

    /// Once the job is scheduled: finds out whether events can be gathered, which takes a single table on the host.
    void plan_gathering();

    /// That table's columns of numbers. Empty if events cannot be gathered.
    Schema const& given() const { return given_; }
    /// What a gathered event holds, in this order, each from a multiple of 8 bytes on.
    std::vector<GatheredColumn> const& gathered() const { return gathered_; }
    /// The columns that get their default. An event that has one after all cannot be gathered.
    std::vector<std::string> const& defaulted() const { return defaulted_; }

    static std::size_t padded(std::size_t bytes) { return divide_up(bytes, 8) * 8; }

    std::unique_ptr<Claim> claim(ClaimLimits limits) override;

   private:
    class FedEvents;

    void fill_each(std::span<FedEvent const> events, BatchContext& batch) const;
    /// Throws `ValueError` before it has made anything.
    void fill_gathered(std::span<FedEvent const> events, BatchContext& batch) const;
    std::byte* cells_of(FedEvent const& event, std::size_t column) const;
    Product to_product(FedEvent const& event) const;

    std::shared_ptr<Channel> channel_;
    std::deque<detail::OutputPort> outputs_;
    Schema first_columns_;
    Schema given_;
    std::vector<std::string> defaulted_;
    std::vector<GatheredColumn> gathered_;
    std::vector<std::optional<std::size_t>> origins_;  ///< For each column of the output: its place in `gathered_`.
  };
}  // namespace sluice::python
