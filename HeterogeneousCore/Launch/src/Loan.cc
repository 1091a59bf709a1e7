#include "HeterogeneousCore/Launch/interface/detail/Loan.h"

namespace sluice::detail {
  void LoanDesk::give_back(std::vector<Slab> const& slabs) noexcept {
    std::scoped_lock const lock(mutex_);
    returned_.insert(returned_.end(), slabs.begin(), slabs.end());
    if (is_closed_) free_all();
  }

  void LoanDesk::free_returned() noexcept {
    std::scoped_lock const lock(mutex_);
    free_all();
  }

  void LoanDesk::close() noexcept {
    std::scoped_lock const lock(mutex_);
    is_closed_ = true;
    free_all();
  }

  void LoanDesk::free_all() noexcept {
    for (auto const& slab : returned_) resource_->deallocate(slab.data, slab.bytes, stream_);
    returned_.clear();
  }
}  // namespace sluice::detail
