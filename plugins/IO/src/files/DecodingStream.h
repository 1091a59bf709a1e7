#pragma once

#include <span>
#include <string>

#include "HeterogeneousCore/Utilities/interface/ByteStream.h"
#include "plugins/IO/src/files/Bytes.h"

namespace sluice::io {
  /// The buffers around a library's decoder. Their sizes are fixed, so what comes out of damaged data before its error
  /// does not depend on how much the caller asks for.
  class DecodingStream : public ByteStream {
   public:
    std::optional<std::size_t> read(std::span<char> into) final;

   protected:
    DecodingStream(ByteStream& source, std::string name);

    /// Drops from the front of each span what it has used or filled. `is_all` says that the source has no more.
    /// Returns what is wrong with the input, or an empty text.
    virtual std::string decode(std::span<char>& input, std::span<char>& output, bool is_all) = 0;

   private:
    bool read_input();

    ByteStream* source_;
    std::string name_;
    Bytes input_buffer_;
    Bytes output_buffer_;
    std::span<char> input_;
    std::span<char> decoded_;
    bool source_ended_ = false;
    std::string fault_;
  };
}  // namespace sluice::io
