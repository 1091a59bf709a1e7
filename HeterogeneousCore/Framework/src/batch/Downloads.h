#pragma once

#include <functional>
#include <vector>

#include "HeterogeneousCore/Framework/src/batch/Batch.h"

namespace sluice::detail {
  /// What a batch expects from its device, and what follows when it has come: failures, sizes, verdicts and objects.
  class Downloads {
   public:
    explicit Downloads(Batch& batch) : batch_(batch) {}

    /// Of one event; or for `all_events`, a column.
    void expect_size(int product, Index event, Index const* on_host) {
      sizes_.push_back({product, batch_.stage(), event, on_host});
    }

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

    /// Whether all commands of that stage have run.
    bool has_received(std::size_t stage) const { return stage < received_stages_; }
    void begin_batch() { received_stages_ = 0; }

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

    /// Within a module, a failed check leaves sizes unwritten, and a product's overflow says more than that of a launch
    /// over it.
    enum class Rank { check, product, launch };

    struct Failure {
      std::size_t stage;
      Rank rank;
      Index event;
      std::string message;
    };

    /// In the order of their causes.
    std::vector<Failure> take_failures();
    void receive_size(Size const& size, std::vector<Failure>& failures);
    void check_written(Transfer const& download);
    std::string const& name_of_product(int product) const {
      return batch_.job.schedule.graph->products[product].port->name;
    }

    Batch& batch_;
    std::size_t received_stages_ = 0;
    std::vector<Size> sizes_;
    std::vector<Conversion> conversions_;
    std::vector<std::function<void()>> conversion_steps_;
    std::vector<Transfer> columns_;
  };
}  // namespace sluice::detail
