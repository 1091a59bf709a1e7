#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sluice::io {
  /// Makes one gzip member from pieces that it compresses in parallel. The pieces start at fixed offsets, so the
  /// bytes do not depend on the thread count or on how the text is handed in.
  class GzipEncoder {
   public:
    /// Returns the compressed bytes that are ready.
    std::string add(std::string_view text);

    /// Returns the rest.
    std::string finish();

   private:
    std::string compress(std::size_t pieces, bool final);

    std::string pending_;
    std::uint64_t size_ = 0;
    std::uint32_t checksum_ = 0;
  };
}  // namespace sluice::io
