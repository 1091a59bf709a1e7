// nvJPEG for the emulated back end, built against NVIDIA's header. It decodes with libjpeg, and like the real one does
// not mind a damaged scan. NVJPEG_STAND_IN_IMAGES is the most that it has memory for at once.

#include <nvjpeg.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <vector>

// It needs <cstdio> first.
#include <jpeglib.h>

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
struct nvjpegHandle {
  bool interpolates;
};

struct nvjpegJpegState {
  int images = 0;
  int most_images = 0;
  nvjpegOutputFormat_t format = NVJPEG_OUTPUT_FORMAT_MAX;
};

namespace {
  struct Decoder : jpeg_decompress_struct {
    Decoder() : jpeg_decompress_struct() {
      err = jpeg_std_error(&errors);
      errors.error_exit = [](j_common_ptr) { throw std::runtime_error("damaged"); };
      errors.output_message = [](j_common_ptr) {};
      jpeg_create_decompress(this);
    }
    Decoder(Decoder const&) = delete;
    Decoder& operator=(Decoder const&) = delete;
    ~Decoder() { jpeg_destroy_decompress(this); }

    void read_header(unsigned char const* data, std::size_t bytes) {
      jpeg_mem_src(this, data, bytes);
      jpeg_read_header(this, TRUE);
    }

    void read_planes(nvjpegImage_t const& to) {
      jpeg_start_decompress(this);
      std::vector<unsigned char> pixels(std::size_t{output_width} * output_components);
      for (auto* row = pixels.data(); output_scanline < output_height;) {
        auto const y = output_scanline;
        jpeg_read_scanlines(this, &row, 1);
        for (std::size_t i = 0; i < pixels.size(); ++i) {
          auto const channel = i % output_components;
          to.channel[channel][y * to.pitch[channel] + i / output_components] = pixels[i];
        }
      }
    }

    jpeg_error_mgr errors{};
  };
}  // namespace

nvjpegStatus_t nvjpegCreateEx(nvjpegBackend_t backend, nvjpegDevAllocator_t* /*device*/,
                              nvjpegPinnedAllocator_t* /*pinned*/, unsigned flags, nvjpegHandle_t* handle) {
  if (backend != NVJPEG_BACKEND_GPU_HYBRID) return NVJPEG_STATUS_INVALID_PARAMETER;
  *handle = new nvjpegHandle{(flags & (NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION)) != 0};
  return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegSetDeviceMemoryPadding(size_t /*bytes*/, nvjpegHandle_t /*handle*/) {
  return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegSetPinnedMemoryPadding(size_t /*bytes*/, nvjpegHandle_t /*handle*/) {
  return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegJpegStateCreate(nvjpegHandle_t /*handle*/, nvjpegJpegState_t* state) {
  *state = new nvjpegJpegState;
  return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegJpegStateDestroy(nvjpegJpegState_t state) {
  delete state;
  return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegGetImageInfo(nvjpegHandle_t /*handle*/, unsigned char const* data, size_t bytes, int* components,
                                  nvjpegChromaSubsampling_t* chroma, int* widths, int* heights) try {
  Decoder decoder;
  decoder.read_header(data, bytes);
  *components = decoder.num_components;
  *chroma = *components == 1                                             ? NVJPEG_CSS_GRAY
            : decoder.max_h_samp_factor * decoder.max_v_samp_factor == 1 ? NVJPEG_CSS_444
                                                                         : NVJPEG_CSS_420;
  for (int i = 0; i < NVJPEG_MAX_COMPONENT; ++i) {
    widths[i] = i < *components ? static_cast<int>(decoder.comp_info[i].downsampled_width) : 0;
    heights[i] = i < *components ? static_cast<int>(decoder.comp_info[i].downsampled_height) : 0;
  }
  return NVJPEG_STATUS_SUCCESS;
} catch (std::runtime_error const&) {
  return NVJPEG_STATUS_BAD_JPEG;
}

nvjpegStatus_t nvjpegDecodeBatchedInitialize(nvjpegHandle_t /*handle*/, nvjpegJpegState_t state, int images,
                                             int /*threads*/, nvjpegOutputFormat_t format) {
  *state = {images, std::max(images, state->most_images), format};
  auto const* const limit = std::getenv("NVJPEG_STAND_IN_IMAGES");
  if (limit != nullptr && state->most_images > std::atoi(limit)) return NVJPEG_STATUS_ALLOCATOR_FAILURE;
  return format == NVJPEG_OUTPUT_UNCHANGED || format == NVJPEG_OUTPUT_RGB ? NVJPEG_STATUS_SUCCESS
                                                                          : NVJPEG_STATUS_INVALID_PARAMETER;
}

nvjpegStatus_t nvjpegDecodeBatched(nvjpegHandle_t handle, nvjpegJpegState_t state, unsigned char const* const* data,
                                   size_t const* bytes, nvjpegImage_t* images, cudaStream_t /*stream*/) try {
  for (int i = 0; i < state->images; ++i) {
    Decoder decoder;
    decoder.read_header(data[i], bytes[i]);
    bool const converts = state->format == NVJPEG_OUTPUT_RGB;
    decoder.jpeg_color_space = converts ? JCS_YCbCr : JCS_UNKNOWN;
    decoder.out_color_space = converts ? JCS_RGB : JCS_UNKNOWN;
    decoder.do_fancy_upsampling = handle->interpolates ? TRUE : FALSE;
    decoder.read_planes(images[i]);
  }
  return NVJPEG_STATUS_SUCCESS;
} catch (std::runtime_error const&) {
  return NVJPEG_STATUS_BAD_JPEG;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
