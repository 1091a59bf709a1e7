#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"

namespace sluice::slide {
  /// Fills `to` from that place in the file. If it cannot, `read_failure` says why.
  [[nodiscard]] inline bool read_at(int file, std::uint64_t offset, std::span<std::byte> to) {
    while (!to.empty()) {
      errno = 0;
      auto const count = ::pread(file, to.data(), to.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return false;
      to = to.subspan(count);
      offset += count;
    }
    return true;
  }

  inline std::string read_failure() { return errno == 0 ? "the file is cut short" : system_failure(); }
}  // namespace sluice::slide
