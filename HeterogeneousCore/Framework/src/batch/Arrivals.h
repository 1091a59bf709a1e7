#pragma once

#include <functional>
#include <vector>

#include "HeterogeneousCore/Framework/src/batch/Batch.h"

namespace sluice::detail {
  /// What a batch expects from its device, and what follows when it has come: failures, sizes, verdicts and objects.
  class Arrivals {
   public:
    explicit Arrivals(Batch& batch) : batch_(batch) {}

    void expect_size(int product, Index event, Index const* on_host) {
      sizes_.push_back({product, batch_.stage, event, on_host});
    }

    /// Takes those of the present stage, whose module has ended. Rejections on the host take effect at once.
    void take_verdicts();

    /// For `to_host`. Call `expect_conversion` after each.
    std::vector<std::function<void()>>& conversion_steps() { return conversion_steps_; }
    void expect_conversion(std::size_t maker, Index event) {
      conversions_.push_back({maker, event, conversion_steps_.size()});
    }

    /// On `emulated`, has the column searched for poison.
    void expect_column(Transfer const& download);

    /// Call when the stream has run all that was recorded.
    void receive();

    void clear() noexcept;

   private:
    struct Size {
      int product;
      std::size_t stage;
      Index event;
      Index const* on_host;
    };

    struct Conversion {
      std::size_t maker;
      Index event;
      std::size_t end_of_steps;
    };

    void receive_failures();
    void check_written(Transfer const& download);
    std::string const& name_of_product(int product) const {
      return batch_.schedule.graph->products[product].port->name;
    }

    Batch& batch_;
    std::vector<Size> sizes_;
    std::vector<std::pair<std::size_t, Batch::Verdict>> verdicts_;
    std::vector<Conversion> conversions_;
    std::vector<std::function<void()>> conversion_steps_;
    std::vector<Transfer> columns_;
  };
}  // namespace sluice::detail
