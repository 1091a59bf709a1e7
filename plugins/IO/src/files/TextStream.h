#pragma once

#include <memory>
#include <string>

#include "HeterogeneousCore/Utilities/interface/ByteStream.h"
#include "plugins/IO/src/files/PeekStream.h"

namespace sluice::io {
  /// The text of a stream, inflated if its first bytes show gzip.
  class TextStream final : public ByteStream {
   public:
    /// Text is turned into UTF-8 from what its byte-order mark says, or else from `encoding` if that is given.
    TextStream(ByteStream& source, std::string name, std::string encoding = {});

    std::optional<std::size_t> read(std::span<char> into) override;

    /// Once it has read: whether the text is just the bytes of the source.
    bool is_plain() const { return !inflater_ && !decoder_; }

   private:
    bool find_compression();
    bool find_encoding();

    std::string name_;
    std::string encoding_;
    PeekStream stored_;
    std::unique_ptr<ByteStream> inflater_;
    std::unique_ptr<PeekStream> inflated_;
    std::unique_ptr<ByteStream> decoder_;
    ByteStream* text_ = nullptr;
  };
}  // namespace sluice::io
