#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "HeterogeneousCore/Device/src/BackendImpl.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  void* allocate_host(std::size_t bytes) {
    void* data = nullptr;
    // Linux may promise more than it has, and then kill the process.
    static std::size_t const most_bytes = host_memory_bytes();
    if (bytes > most_bytes || posix_memalign(&data, block_alignment, bytes) != 0) {
      throw OutOfMemory("out of host memory: {} bytes were asked for", bytes);
    }
    // The first use of small pages takes as long as simple work on them does.
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    if (bytes >= 2 * huge_page) {
      auto const before = -reinterpret_cast<std::uintptr_t>(data) % huge_page;
      ::madvise(static_cast<char*>(data) + before, (bytes - before) / huge_page * huge_page, MADV_HUGEPAGE);
    }
    return data;
  }

  void deallocate_host(void* data) noexcept { std::free(data); }

  std::size_t host_memory_bytes() {
    return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  }
}  // namespace sluice::detail
