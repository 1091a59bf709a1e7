// cuFile for the emulated back end, built against NVIDIA's header. CUFILE_STAND_IN says how it behaves.

#include <cufile.h>
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <string_view>

namespace {
  bool behaves(std::string_view way) {
    auto const* const chosen = std::getenv("CUFILE_STAND_IN");
    return chosen != nullptr && chosen == way;
  }

  struct Handle {
    int descriptor;
    std::atomic<int> calls = 0;
  };

  template <class Move>
  ssize_t move(CUfileHandle_t opaque, Move through_host) {
    auto& handle = *static_cast<Handle*>(opaque);
    if (handle.calls++ > 0 && behaves("fails_later")) return -CU_FILE_INTERNAL_ERROR;
    return through_host(handle.descriptor);
  }
}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
CUfileError_t cuFileDriverOpen() {
  return {behaves("has_no_driver") ? CU_FILE_DRIVER_NOT_INITIALIZED : CU_FILE_SUCCESS, CUDA_SUCCESS};
}

CUfileError_t cuFileDriverGetProperties(CUfileDrvProps_t* properties) {
  *properties = {};
  properties->nvfs.dstatusflags = ~0U;
  properties->nvfs.dcontrolflags = 1U << (behaves("is_direct") ? CU_FILE_USE_POLL_MODE : CU_FILE_ALLOW_COMPAT_MODE);
  return {CU_FILE_SUCCESS, CUDA_SUCCESS};
}

CUfileError_t cuFileHandleRegister(CUfileHandle_t* handle, CUfileDescr_t* description) {
  int const flags = ::fcntl(description->handle.fd, F_GETFL);
  if (description->type != CU_FILE_HANDLE_TYPE_OPAQUE_FD || description->fs_ops != nullptr || (flags & O_DIRECT) == 0)
    return {CU_FILE_INVALID_VALUE, CUDA_SUCCESS};
  if (behaves("refuses_files")) return {CU_FILE_IO_NOT_SUPPORTED, CUDA_SUCCESS};
  // The real one takes ranges that are not aligned.
  ::fcntl(description->handle.fd, F_SETFL, flags & ~O_DIRECT);
  *handle = new Handle{description->handle.fd};
  return {CU_FILE_SUCCESS, CUDA_SUCCESS};
}

void cuFileHandleDeregister(CUfileHandle_t handle) { delete static_cast<Handle*>(handle); }

ssize_t cuFileRead(CUfileHandle_t handle, void* base, size_t bytes, off_t file_offset, off_t offset) {
  return move(handle, [&](int file) { return ::pread(file, static_cast<char*>(base) + offset, bytes, file_offset); });
}

ssize_t cuFileWrite(CUfileHandle_t handle, void const* base, size_t bytes, off_t file_offset, off_t offset) {
  return move(handle,
              [&](int file) { return ::pwrite(file, static_cast<char const*>(base) + offset, bytes, file_offset); });
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
