#pragma once

#include <span>
#include <vector>

#include "HeterogeneousCore/Framework/interface/BatchContext.h"
#include "plugins/Slide/src/StoredImage.h"

namespace sluice::slide {
  /// NVIDIA's JPEG decoder, for one lane.
  class NvJpeg {
   public:
    struct Image {
      std::vector<std::byte> stream;
      std::byte* planes;  ///< On the device, with room for a piece.
      bool is_decoded = false;
    };

    /// Throws `ConfigError` if the library is missing.
    static void require(Backend backend);

    explicit NvJpeg(Device device);
    NvJpeg(NvJpeg const&) = delete;
    NvJpeg& operator=(NvJpeg const&) = delete;
    ~NvJpeg();

    /// Decodes those that nvJPEG takes for sound pieces of this form. The result lasts until the next call, before
    /// which the batch must have ended.
    std::span<Image const> decode(detail::BatchContext& batch, std::vector<Image> images, StoredForm const& form,
                                  bool is_ycbcr);

   private:
    struct Library;

    void drop_state();
    bool has_form(Image const& image, StoredForm const& form, bool is_ycbcr) const;
    bool decode_all(detail::BatchContext& batch, std::span<Image* const> images, StoredForm const& form, bool is_ycbcr);

    Library const& library_;
    void* handle_ = nullptr;
    void* state_ = nullptr;
    std::vector<Image> images_;
  };
}  // namespace sluice::slide
