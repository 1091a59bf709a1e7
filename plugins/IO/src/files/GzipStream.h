#pragma once

#include <isa-l/igzip_lib.h>

#include <cstdint>
#include <string>

#include "plugins/IO/src/files/DecodingStream.h"

namespace sluice::io {
  /// Inflates gzip data of one or more members.
  class GzipStream final : public DecodingStream {
   public:
    GzipStream(ByteStream& source, std::string name);

   private:
    enum class Part : std::uint8_t { gap, header, body };

    std::string decode(std::span<char>& input, std::span<char>& output, bool is_all) override;

    inflate_state state_;
    isal_gzip_header header_{};
    Part part_ = Part::gap;
  };
}  // namespace sluice::io
