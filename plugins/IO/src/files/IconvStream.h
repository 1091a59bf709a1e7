#pragma once

#include <iconv.h>

#include <cstdint>
#include <memory>
#include <string>

#include "plugins/IO/src/files/DecodingStream.h"

namespace sluice::io {
  /// Whether iconv can turn text in that encoding into UTF-8.
  bool is_known_encoding(std::string const& encoding);

  /// Turns text into UTF-8.
  class IconvStream final : public DecodingStream {
   public:
    /// Throws a `ConfigError` if iconv does not know the encoding.
    IconvStream(ByteStream& source, std::string const& name, std::string encoding);

   private:
    std::string decode(std::span<char>& input, std::span<char>& output, bool is_all) override;

    std::string encoding_;
    std::shared_ptr<void> converter_;
    std::uint64_t bytes_used_ = 0;
  };
}  // namespace sluice::io
