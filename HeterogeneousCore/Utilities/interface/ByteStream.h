#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// A source of bytes that never blocks.
  class SLUICE_API ByteStream {
   public:
    ByteStream() = default;
    ByteStream(ByteStream const&) = delete;
    ByteStream(ByteStream&&) = delete;
    ByteStream& operator=(ByteStream const&) = delete;
    ByteStream& operator=(ByteStream&&) = delete;
    virtual ~ByteStream() = default;

    /// Returns the number of bytes read, 0 at the end, or nothing while a pipe has no more to give.
    /// All bytes before a damaged place are returned before any call throws.
    virtual std::optional<std::size_t> read(std::span<char> into) = 0;
  };
}  // namespace sluice
