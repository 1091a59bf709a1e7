#include "HeterogeneousCore/Framework/interface/Conversion.h"

namespace sluice::detail {
  // On `cpu` too this is a copy, since later launches may overwrite the original.
  void const* download(Recorder& recorder, void const* from, std::size_t bytes, std::size_t alignment) {
    void* const to = recorder.staging(bytes, alignment);
    recorder.copy(to, from, bytes);
    return to;
  }

  void const* download(Recorder& recorder, void const* from, Extent size, std::size_t cell_bytes,
                       std::size_t alignment) {
    void* const to = recorder.staging(size.capacity() * cell_bytes, alignment);
    recorder.copy_cells(to, from, size, cell_bytes);
    return to;
  }

  Extent download(Recorder& recorder, Extent size) {
    if (!size.device_pointer()) return size;
    recorder.check_size(size);
    auto const* const on_host = download(recorder, size.device_pointer(), sizeof(Index), alignof(Index));
    return {size.capacity(), static_cast<Index const*>(on_host)};
  }
}  // namespace sluice::detail
