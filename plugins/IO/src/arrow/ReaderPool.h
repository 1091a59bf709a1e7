#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace sluice::io {
  /// Arrow's readers serve one thread at a time, and making one takes as long as the file's index is.
  template <class Reader>
  class ReaderPool {
   public:
    using Fields = std::vector<int>;

    template <class Make, class Use>
    auto use(Fields const& fields, Make make, Use action) {
      std::unique_lock lock(mutex_);
      auto idle = idle_.extract(fields);
      lock.unlock();
      std::shared_ptr<Reader> const reader = idle ? idle.mapped() : make();
      auto result = action(*reader);
      lock.lock();
      idle_.emplace(fields, reader);
      return result;
    }

   private:
    std::mutex mutex_;
    std::multimap<Fields, std::shared_ptr<Reader>> idle_;
  };
}  // namespace sluice::io
