#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "HeterogeneousCore/Framework/interface/BatchContext.h"
#include "plugins/Slide/src/StoredImage.h"

namespace sluice::slide {
  /// NVIDIA's JPEG decoder. A job's lanes take turns at a few of its states, which are slow to make.
  class NvJpeg {
   public:
    struct Image {
      std::vector<std::byte> stream;
      std::byte* planes;  ///< On the device, with room for a piece.
      bool is_decoded = false;
    };

    /// Throws `ConfigError` if the library is missing.
    explicit NvJpeg(Backend backend);
    NvJpeg(NvJpeg const&) = delete;
    NvJpeg& operator=(NvJpeg const&) = delete;
    ~NvJpeg();

    /// Decodes those that nvJPEG takes for sound pieces of this form, and waits for that. Any thread may call it.
    void decode(BatchContext& batch, std::span<Image> images, StoredForm const& form, bool is_ycbcr) const;

   private:
    struct Library;
    class Turn;

    struct States {
      std::vector<void*> idle;
      int taken = 0;
    };

    bool has_form(void* handle, Image const& image, StoredForm const& form, bool is_ycbcr) const;
    bool decode_all(BatchContext& batch, std::span<Image* const> images, StoredForm const& form, bool is_ycbcr) const;

    Backend backend_;
    Library const& library_;
    mutable std::mutex mutex_;
    mutable std::condition_variable state_returned_;
    mutable std::map<int, States> states_;  ///< By device.
  };
}  // namespace sluice::slide
