#include "plugins/Slide/src/device/NvJpeg.h"

#include <array>

#include "HeterogeneousCore/Device/interface/NvidiaLibrary.h"

namespace sluice::slide {
  namespace {
    // The layouts and the numbers of nvjpeg.h, which a build need not have.
    struct Planes {
      std::array<std::byte*, 4> starts;
      std::array<std::size_t, 4> pitches;
    };

    enum Status { success = 0, not_initialised = 1, out_of_memory = 5, execution_failed = 6, wrong_architecture = 7 };
    enum Output { unchanged = 0, planar_rgb = 3 };
    constexpr int huffman_on_gpu = 2;
    constexpr int full_chroma = 0;
    // Both as the host does.
    constexpr unsigned refuse_damage = 1U << 2U;
    constexpr unsigned interpolate_chroma = 1U << 5U;

    void check(int status, char const* call) {
      if (status == out_of_memory) throw OutOfMemory("{} ran out of memory", call);
      if (status != success) throw Error("{} failed with status {}", call, status);
    }
  }  // namespace

  struct NvJpeg::Library {
    explicit Library(Backend backend) : file({"nvjpeg", {}, "nvidia-nvjpeg"}, backend) {}

    detail::NvidiaLibrary file;
    int (*create)(int, void*, void*, unsigned, void**) = file.function("nvjpegCreateEx");
    int (*destroy)(void*) = file.function("nvjpegDestroy");
    int (*create_state)(void*, void**) = file.function("nvjpegJpegStateCreate");
    int (*destroy_state)(void*) = file.function("nvjpegJpegStateDestroy");
    int (*describe)(void*, std::byte const*, std::size_t, int*, int*, int*, int*) = file.function("nvjpegGetImageInfo");
    int (*prepare)(void*, void*, int, int, int) = file.function("nvjpegDecodeBatchedInitialize");
    int (*decode)(void*, void*, std::byte const* const*, std::size_t const*, Planes*,
                  cudaStream_t) = file.function("nvjpegDecodeBatched");
  };

  void NvJpeg::require(Backend backend) { detail::loaded_once<Library>(backend); }

  NvJpeg::NvJpeg(Device device) : library_(detail::loaded_once<Library>(device.backend())) {
    check(library_.create(huffman_on_gpu, nullptr, nullptr, refuse_damage | interpolate_chroma, &handle_),
          "nvjpegCreateEx");
  }

  NvJpeg::~NvJpeg() {
    drop_state();
    library_.destroy(handle_);
  }

  void NvJpeg::drop_state() {
    if (state_) library_.destroy_state(std::exchange(state_, nullptr));
  }

  bool NvJpeg::has_form(Image const& image, StoredForm const& form, bool is_ycbcr) const {
    int components = 0;
    int chroma = 0;
    std::array<int, 4> widths{};
    std::array<int, 4> heights{};
    return !image.stream.empty() &&
           library_.describe(handle_, image.stream.data(), image.stream.size(), &components, &chroma, widths.data(),
                             heights.data()) == success &&
           components == form.piece_channels && widths[0] == form.pieces.tile_width &&
           heights[0] == form.pieces.tile_height && (is_ycbcr || components == 1 || chroma == full_chroma);
  }

  bool NvJpeg::decode_all(detail::BatchContext& batch, std::span<Image* const> images, StoredForm const& form,
                          bool is_ycbcr) {
    std::vector<std::byte const*> streams;
    std::vector<std::size_t> sizes;
    std::vector<Planes> outputs;
    std::size_t const width = form.pieces.tile_width;
    for (auto const* const image : images) {
      streams.push_back(image->stream.data());
      sizes.push_back(image->stream.size());
      auto& planes = outputs.emplace_back();
      for (Index channel = 0; channel < form.piece_channels; ++channel) {
        planes.starts.at(channel) = image->planes + channel * width * form.pieces.tile_height;
        planes.pitches.at(channel) = width;
      }
    }
    int status = success;
    batch.call_now([&](cudaStream_t stream) {
      if (!state_) status = library_.create_state(handle_, &state_);
      if (status != success) return;
      status = library_.prepare(handle_, state_, static_cast<int>(images.size()), 1, is_ycbcr ? planar_rgb : unchanged);
      if (status == success)
        status = library_.decode(handle_, state_, streams.data(), sizes.data(), outputs.data(), stream);
    });
    if (status == out_of_memory) {
      // Its buffers only grow, and a smaller batch is to have their room.
      batch.wait();
      drop_state();
    }
    for (auto const not_the_images : {not_initialised, out_of_memory, execution_failed, wrong_architecture}) {
      if (status == not_the_images) check(status, "nvJPEG");
    }
    if (status != success) return false;
    for (auto* const image : images) image->is_decoded = true;
    return true;
  }

  std::span<NvJpeg::Image const> NvJpeg::decode(detail::BatchContext& batch, std::vector<Image> images,
                                                StoredForm const& form, bool is_ycbcr) {
    images_ = std::move(images);
    std::vector<Image*> sound;
    for (auto& image : images_) {
      if (has_form(image, form, is_ycbcr)) sound.push_back(&image);
    }
    if (sound.empty() || decode_all(batch, sound, form, is_ycbcr)) return images_;
    // One by one, so that a tile's pixels do not depend on which others share its batch.
    for (auto* const& image : sound) {
      batch.wait();
      decode_all(batch, {&image, 1}, form, is_ycbcr);
    }
    return images_;
  }
}  // namespace sluice::slide
