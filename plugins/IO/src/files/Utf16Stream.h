#pragma once

#include <bit>
#include <string>

#include "HeterogeneousCore/Utilities/interface/ByteStream.h"

namespace sluice::io {
  /// Turns UTF-16 into UTF-8. Unlike iconv it needs no conversion modules, which small containers lack.
  class Utf16Stream final : public ByteStream {
   public:
    Utf16Stream(ByteStream& source, std::endian order, std::string name);

    std::optional<std::size_t> read(std::span<char> into) override;

   private:
    char32_t unit_at(std::size_t offset) const;
    void decode_input();

    ByteStream* source_;
    std::endian order_;
    std::string name_;
    std::string input_;
    std::string decoded_;
    std::size_t taken_ = 0;
  };
}  // namespace sluice::io
