#pragma once

#include <algorithm>
#include <mutex>

#include "plugins/Slide/src/tiff/TiffPage.h"

namespace sluice::slide {
  /// Lends each thread a handle of libtiff. Going to another page reads its directory, so a few stay on each.
  class HandlePool {
   public:
    template <class Work>
    void on_page(TiffPage const& page, Work work) {
      auto lent = take(page);
      work(*lent.handle);
      // After a failure its decoder may be in any state, and it is dropped.
      std::scoped_lock const lock(mutex_);
      idle_.push_back(std::move(lent));
    }

   private:
    struct Opened {
      TiffFile const* file = nullptr;
      std::unique_ptr<TiffHandle> handle;
    };

    Opened take(TiffPage const& page) {
      constexpr std::size_t most_idle = 64;
      Opened taken;
      {
        std::scoped_lock const lock(mutex_);
        auto found = std::ranges::find_if(idle_, [&](Opened const& idle) {
          return idle.file == page.file.get() && idle.handle->directory() == page.offset;
        });
        if (found == idle_.end() && idle_.size() >= most_idle) found = idle_.begin();
        if (found != idle_.end()) {
          taken = std::move(*found);
          idle_.erase(found);
        }
      }
      if (taken.file != page.file.get()) taken = {page.file.get(), std::make_unique<TiffHandle>(page.file->path, true)};
      taken.handle->go_to(page.offset);
      return taken;
    }

    std::mutex mutex_;
    std::vector<Opened> idle_;
  };
}  // namespace sluice::slide
