#include "plugins/Slide/src/device/NvJpeg.h"

#include <algorithm>
#include <array>

#include "HeterogeneousCore/Device/interface/NvidiaLibrary.h"

namespace sluice::slide {
  namespace {
    // The layouts and the numbers of nvjpeg.h, which a build need not have.
    struct DecodedImage {
      std::array<std::byte*, 4> starts;
      std::array<std::size_t, 4> pitches;
    };

    enum Status { success = 0, not_initialised = 1, out_of_memory = 5, execution_failed = 6, wrong_architecture = 7 };
    enum OutputFormat { unchanged = 0, planar_rgb = 3 };
    constexpr int huffman_on_gpu = 2;
    constexpr int full_chroma = 0;
    // Both as the host does.
    constexpr unsigned refuse_damage = 1U << 2U;
    constexpr unsigned interpolate_chroma = 1U << 5U;

    // More would only wait for the device.
    constexpr int most_states = 4;
    // Without it a buffer grows for each batch that is a little larger, and freeing the old one stops the device.
    constexpr std::size_t padding_bytes = std::size_t{1} << 20;

    void check(int status, char const* call) {
      if (status == out_of_memory) throw OutOfMemory("{} ran out of memory", call);
      if (status != success) throw Error("{} failed with status {}", call, status);
    }
  }  // namespace

  struct NvJpeg::Library {
    explicit Library(Backend backend) : file({"nvjpeg", {}, "nvidia-nvjpeg"}, backend) {}

    /// That of the current device. Making one takes a quarter of a second, so the process keeps it.
    void* handle(Device device) const {
      std::scoped_lock const lock(mutex);
      auto& kept = handles[device.index()];
      if (kept) return kept;
      check(create(huffman_on_gpu, nullptr, nullptr, refuse_damage | interpolate_chroma, &kept), "nvjpegCreateEx");
      check(pad_device_memory(4 * padding_bytes, kept), "nvjpegSetDeviceMemoryPadding");
      check(pad_pinned_memory(padding_bytes, kept), "nvjpegSetPinnedMemoryPadding");
      return kept;
    }

    NvidiaLibrary file;
    int (*create)(int, void*, void*, unsigned, void**) = file.function("nvjpegCreateEx");
    int (*pad_device_memory)(std::size_t, void*) = file.function("nvjpegSetDeviceMemoryPadding");
    int (*pad_pinned_memory)(std::size_t, void*) = file.function("nvjpegSetPinnedMemoryPadding");
    int (*create_state)(void*, void**) = file.function("nvjpegJpegStateCreate");
    int (*destroy_state)(void*) = file.function("nvjpegJpegStateDestroy");
    int (*describe)(void*, std::byte const*, std::size_t, int*, int*, int*, int*) = file.function("nvjpegGetImageInfo");
    int (*prepare)(void*, void*, int, int, int) = file.function("nvjpegDecodeBatchedInitialize");
    int (*decode)(void*, void*, std::byte const* const*, std::size_t const*, DecodedImage*,
                  cudaStream_t) = file.function("nvjpegDecodeBatched");
    mutable std::mutex mutex;
    mutable std::map<int, void*> handles;
  };

  /// The use of one state, which is null until its first user makes it.
  class NvJpeg::Turn {
   public:
    Turn(NvJpeg const& owner, Device device) : owner_(owner) {
      std::unique_lock lock(owner.mutex_);
      states_ = &owner.states_[device.index()];
      states_->idle.reserve(most_states);
      owner.state_returned_.wait(lock, [&] { return states_->taken < most_states; });
      ++states_->taken;
      if (states_->idle.empty()) return;
      state = states_->idle.back();
      states_->idle.pop_back();
    }
    Turn(Turn const&) = delete;
    Turn& operator=(Turn const&) = delete;

    ~Turn() {
      std::scoped_lock const lock(owner_.mutex_);
      if (state) states_->idle.push_back(state);
      --states_->taken;
      owner_.state_returned_.notify_all();
    }

    /// Their buffers only grow, and a smaller batch is to have the room.
    void drop_states() {
      std::scoped_lock const lock(owner_.mutex_);
      if (state) owner_.library_.destroy_state(std::exchange(state, nullptr));
      std::ranges::for_each(states_->idle, owner_.library_.destroy_state);
      states_->idle.clear();
    }

    void* state = nullptr;

   private:
    NvJpeg const& owner_;
    States* states_ = nullptr;
  };

  NvJpeg::NvJpeg(Backend backend) : backend_(backend), library_(loaded_once<Library>(backend)) {}

  NvJpeg::~NvJpeg() {
    for (auto const& [device, states] : states_) {
      try {
        DeviceGuard const guard(Device(backend_, device));
        std::ranges::for_each(states.idle, library_.destroy_state);
      } catch (Error const&) {  // NOLINT(bugprone-empty-catch): only a faulted device refuses, and waits report that
      }
    }
  }

  bool NvJpeg::has_form(void* handle, Image const& image, StoredForm const& form, bool is_ycbcr) const {
    int components = 0;
    int chroma = 0;
    std::array<int, 4> widths{};
    std::array<int, 4> heights{};
    return !image.stream.empty() &&
           library_.describe(handle, image.stream.data(), image.stream.size(), &components, &chroma, widths.data(),
                             heights.data()) == success &&
           components == form.piece_channels && widths[0] == form.pieces.tile_width &&
           heights[0] == form.pieces.tile_height && (is_ycbcr || components == 1 || chroma == full_chroma);
  }

  bool NvJpeg::decode_all(BatchContext& batch, std::span<Image* const> images, StoredForm const& form,
                          bool is_ycbcr) const {
    std::vector<std::byte const*> streams;
    std::vector<std::size_t> sizes;
    std::vector<DecodedImage> outputs;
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
    auto* const handle = library_.handle(batch.device());
    Turn turn(*this, batch.device());
    int status = success;
    try {
      batch.call_now([&](cudaStream_t stream) {
        if (!turn.state) status = library_.create_state(handle, &turn.state);
        if (status != success) return;
        status =
            library_.prepare(handle, turn.state, static_cast<int>(images.size()), 1, is_ycbcr ? planar_rgb : unchanged);
        if (status == success)
          status = library_.decode(handle, turn.state, streams.data(), sizes.data(), outputs.data(), stream);
      });
      // The state's next user may have another stream.
      batch.wait();
    } catch (...) {
      turn.drop_states();
      throw;
    }
    if (status == out_of_memory) turn.drop_states();
    for (auto const not_the_images : {not_initialised, out_of_memory, execution_failed, wrong_architecture}) {
      if (status == not_the_images) check(status, "nvJPEG");
    }
    if (status != success) return false;
    for (auto* const image : images) image->is_decoded = true;
    return true;
  }

  void NvJpeg::decode(BatchContext& batch, std::span<Image> images, StoredForm const& form, bool is_ycbcr) const {
    auto* const handle = library_.handle(batch.device());
    std::vector<Image*> sound;
    for (auto& image : images) {
      if (has_form(handle, image, form, is_ycbcr)) sound.push_back(&image);
    }
    if (sound.empty() || decode_all(batch, sound, form, is_ycbcr)) return;
    // One by one, so that a tile's pixels do not depend on which others share its batch.
    for (auto* const& image : sound) decode_all(batch, {&image, 1}, form, is_ycbcr);
  }
}  // namespace sluice::slide
