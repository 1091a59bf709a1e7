#include "HeterogeneousCore/Device/src/cuda/HugePages.h"

#include <sys/mman.h>
#include <unistd.h>
#include "HeterogeneousCore/Device/src/cuda/Runtime.h"

#include <cstdint>

namespace sluice::detail {
  namespace {
    constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
    // The system would grant any amount, and kill the process once it is touched. The driver says no.
    constexpr std::size_t largest_huge_block = std::size_t{256} << 20;

    char* map_aligned(std::size_t bytes) {
      auto* const mapped = static_cast<char*>(
          ::mmap(nullptr, bytes + huge_page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
      if (mapped == MAP_FAILED) return nullptr;
      auto const before = -reinterpret_cast<std::uintptr_t>(mapped) % huge_page_bytes;
      if (before > 0) ::munmap(mapped, before);
      ::munmap(mapped + before + bytes, huge_page_bytes - before);
      return mapped + before;
    }

    bool kernels_can_use_host_addresses() {
      int device = 0;
      int can = 0;
      return cudaGetDevice(&device) == cudaSuccess &&
             cudaDeviceGetAttribute(&can, cudaDevAttrCanUseHostPointerForRegisteredMem, device) == cudaSuccess &&
             can != 0;
    }
  }  // namespace

  HugePages& HugePages::instance() {
    // Never destroyed, since a block may outlive any static object.
    static auto* const pages = new HugePages;
    return *pages;
  }

  void* HugePages::pin(std::size_t bytes) {
    if (bytes <= huge_page_bytes / 2 || bytes > largest_huge_block || !kernels_can_use_host_addresses()) return nullptr;
    auto const page_bytes = static_cast<std::size_t>(::getpagesize());
    bytes = (bytes + page_bytes - 1) / page_bytes * page_bytes;
    auto* const data = map_aligned(bytes);
    if (!data) return nullptr;
    ::madvise(data, bytes, MADV_HUGEPAGE);
    ::madvise(data, bytes, MADV_DONTFORK);  // Or a later write would go to a copy that the GPU does not see.
    for (std::size_t page = 0; page < bytes; page += page_bytes) data[page] = 0;
    if (cudaHostRegister(data, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped) != cudaSuccess) {
      static_cast<void>(cudaGetLastError());
      ::munmap(data, bytes);
      return nullptr;
    }
    std::scoped_lock const lock(mutex_);
    blocks_[data] = bytes;
    return data;
  }

  bool HugePages::unpin(void* data) {
    std::unique_lock lock(mutex_);
    auto const block = blocks_.extract(data);
    lock.unlock();
    if (!block) return false;
    // Otherwise the driver may still hold the address, or a forked child has put something else there.
    if (cudaHostUnregister(data) == cudaSuccess) {
      ::munmap(data, block.mapped());
    } else {
      static_cast<void>(cudaGetLastError());
    }
    return true;
  }
}  // namespace sluice::detail
