#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "HeterogeneousCore/Kernel/interface/Index.h"

namespace sluice::detail {
  class Batch;

  /// The decisions of a batch's filters, from `reject` and `keep_if` until they are in the events' status.
  ///
  /// Those of a filter that was recorded once are a mask on the device. Later modules that are recorded once launch
  /// under that mask, so the host need not wait for it.
  class Verdicts {
   public:
    explicit Verdicts(Batch& batch);

    void reset();

    // By the present stage's module:
    /// `keeps` is where its flag arrives on the host; null rejects it.
    void add(Index event, bool const* keeps) { given_.push_back({event, keeps}); }
    /// As from `BatchRecorder::verdicts`.
    void add_column(std::uint8_t const* on_device) { given_columns_.push_back(on_device); }
    void forget_columns() { given_columns_.clear(); }
    /// The module has ended. Rejections on the host take effect at once.
    void settle();

    /// Whether the host has yet to learn which events the stage has.
    bool is_open(std::size_t stage) const { return stages_[stage].is_open; }
    /// Whether the device already has all of that, in `masks`.
    bool is_on_device(std::size_t stage) const { return stages_[stage].flags.empty(); }
    std::span<std::uint8_t const* const> masks(std::size_t stage) const { return stages_[stage].masks; }
    /// The present stage goes on without waiting for the verdicts of the stages that it requires.
    void inherit();

    bool any_open() const { return open_count_ > 0; }
    // When the stream has run all that was recorded, stage by stage, before and after the stage's failures:
    void receive_inherited(std::size_t stage);
    void receive_own(std::size_t stage);

   private:
    struct Flag {
      Index event;
      bool const* keeps;
    };

    struct OfStage {
      bool is_open = false;
      bool inherits = false;
      std::vector<Flag> flags;
      std::vector<std::uint8_t const*> masks;    ///< On the device, with the inherited ones.
      std::vector<std::uint8_t const*> columns;  ///< Its own, on the host.
    };

    OfStage& open(std::size_t stage);

    Batch& batch_;
    std::vector<OfStage> stages_;
    std::size_t open_count_ = 0;
    std::vector<Flag> given_;
    std::vector<std::uint8_t const*> given_columns_;
  };
}  // namespace sluice::detail
