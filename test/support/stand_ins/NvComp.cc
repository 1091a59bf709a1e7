// nvCOMP's LZ4 for the emulated back end, built against NVIDIA's header.

#include <lz4.h>
#include <nvcomp/lz4.h>

#include <cstdint>
#include <cstring>

namespace {
  constexpr std::size_t temporary_bytes_per_chunk = 1000;

  bool is_default(nvcompBatchedLZ4CompressOpts_t const& options) {
    return std::memcmp(&options, &nvcompBatchedLZ4CompressDefaultOpts, sizeof options) == 0;
  }

  bool is_aligned(void const* address) {
    return reinterpret_cast<std::uintptr_t>(address) % nvcompLZ4RequiredCompressionAlignment == 0;
  }
}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
nvcompStatus_t nvcompBatchedLZ4CompressGetTempSize(size_t chunks, size_t largest,
                                                   nvcompBatchedLZ4CompressOpts_t options, size_t* bytes, size_t total,
                                                   cudaStream_t /*stream*/) {
  *bytes = chunks * temporary_bytes_per_chunk;
  return is_default(options) && total >= largest && total <= chunks * largest ? nvcompSuccess : nvcompErrorInvalidValue;
}

nvcompStatus_t nvcompBatchedLZ4CompressGetMaxOutputChunkSize(size_t largest, nvcompBatchedLZ4CompressOpts_t options,
                                                             size_t* bytes) {
  *bytes = LZ4_compressBound(static_cast<int>(largest));
  return is_default(options) ? nvcompSuccess : nvcompErrorInvalidValue;
}

nvcompStatus_t nvcompBatchedLZ4CompressAsync(void const* const* from, size_t const* from_bytes, size_t largest,
                                             size_t chunks, void* temporary, size_t temporary_bytes, void* const* to,
                                             size_t* to_bytes, nvcompBatchedLZ4CompressOpts_t options,
                                             nvcompStatus_t* statuses, cudaStream_t /*stream*/) {
  if (!is_default(options) || temporary_bytes < chunks * temporary_bytes_per_chunk) return nvcompErrorInvalidValue;
  std::memset(temporary, 0xff, temporary_bytes);
  int const room = LZ4_compressBound(static_cast<int>(largest));
  for (std::size_t i = 0; i < chunks; ++i) {
    if (!is_aligned(from[i]) || !is_aligned(to[i])) return nvcompErrorAlignment;
    std::memset(to[i], 0xff, room);
    to_bytes[i] = LZ4_compress_default(static_cast<char const*>(from[i]), static_cast<char*>(to[i]),
                                       static_cast<int>(from_bytes[i]), room);
    statuses[i] = from_bytes[i] <= largest ? nvcompSuccess : nvcompErrorChunkSizeTooLarge;
  }
  return nvcompSuccess;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
