#include "HeterogeneousCore/Memory/interface/StatisticsAdaptor.h"

#include <algorithm>

namespace sluice {
  namespace {
    void add(StatisticsAdaptor::Count& count, std::size_t amount) {
      count.live += amount;
      count.total += amount;
      count.peak = std::max(count.peak, count.live);
    }
  }  // namespace

  StatisticsAdaptor::Count StatisticsAdaptor::bytes() const {
    std::scoped_lock const lock(mutex_);
    return bytes_;
  }

  StatisticsAdaptor::Count StatisticsAdaptor::blocks() const {
    std::scoped_lock const lock(mutex_);
    return blocks_;
  }

  void StatisticsAdaptor::reset_peaks() {
    std::scoped_lock const lock(mutex_);
    bytes_.peak = bytes_.live;
    blocks_.peak = blocks_.live;
  }

  void* StatisticsAdaptor::do_allocate(std::size_t bytes, Stream const& stream) {
    void* const data = upstream().allocate(bytes, stream);
    std::scoped_lock const lock(mutex_);
    add(bytes_, bytes);
    add(blocks_, 1);
    return data;
  }

  void StatisticsAdaptor::do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
    {
      // First, or another thread could be counted with this very memory.
      std::scoped_lock const lock(mutex_);
      bytes_.live -= bytes;
      --blocks_.live;
    }
    upstream().deallocate(data, bytes, stream);
  }
}  // namespace sluice
