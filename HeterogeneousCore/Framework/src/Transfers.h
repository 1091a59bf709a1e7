#pragma once

#include <vector>

#include "HeterogeneousCore/Framework/src/Batch.h"

namespace sluice::detail {
  /// Moves a batch's products between host and device, and checks what arrives.
  class Transfers {
   public:
    explicit Transfers(Batch& batch) : batch_(&batch), size_memory_(batch.recorder, MemoryKind::device) {}

    void before(Stage const& stage);
    /// Also checks that the module made its outputs.
    void after(Stage const& stage);

    /// Call when the stream has run all that was recorded.
    void on_arrival();

    void end_batch() noexcept;

   private:
    struct AwaitedSize {
      int product;
      Index event;
      Index const* on_host;
    };

    void move(std::vector<Transfer> const& transfers, std::string_view label);
    void fill_with_fallback(Transfer const& transfer, void* to, Extent size);
    void keep_size(int product, Index event);
    void check_size(AwaitedSize const& awaited);
    void check_written(Transfer const& download);
    void fail(int product, Index event, std::string_view cause);

    Batch* batch_;
    Arena size_memory_;
    std::vector<AwaitedSize> awaited_sizes_;
    std::vector<Transfer> awaited_columns_;
  };
}  // namespace sluice::detail
