#pragma once

#include <atomic>

#include "python/src/Products.h"

namespace sluice::python {
  /// Copies stretches of several batches into columns of their own. On the host, idle threads of the job help.
  class Join {
   public:
    /// Consecutive events of one batch.
    struct Part {
      std::shared_ptr<ProductColumns const> product;
      Index first;
      Index end;
    };

    /// On a thread of the job.
    static std::shared_ptr<Join> start(std::vector<Part> parts);

    explicit Join(std::vector<Part> parts);

    /// Does what is left of the work.
    ProductColumns const& finish();

   private:
    struct Copy {
      std::byte* to;
      std::byte const* from;
      std::size_t bytes;
    };

    void add_column(std::size_t column);
    void copy_on_host() noexcept;
    bool is_on_host() const { return whole_.columns.front().second.device().capabilities().is_host; }

    std::vector<Part> parts_;
    ProductColumns whole_;
    std::vector<Copy> copies_;
    std::size_t bytes_ = 0;
    std::atomic<std::size_t> begun_ = 0;
    std::atomic<std::size_t> ended_ = 0;
  };
}  // namespace sluice::python
