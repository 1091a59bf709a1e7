#pragma once

#include <memory>
#include <string>

#include "HeterogeneousCore/Utilities/interface/ByteStream.h"
#include "plugins/IO/src/files/PeekStream.h"

namespace sluice::io {
  /// The text of a stream, with gzip and UTF-16 undone where its first bytes show them.
  class TextStream final : public ByteStream {
   public:
    TextStream(ByteStream& source, std::string name);

    std::optional<std::size_t> read(std::span<char> into) override;

    /// Once it has read: whether the text is just the bytes of the source.
    bool is_plain() const { return !inflater_ && !decoder_; }

   private:
    bool find_compression();
    bool find_encoding();

    std::string name_;
    PeekStream stored_;
    std::unique_ptr<ByteStream> inflater_;
    std::unique_ptr<PeekStream> inflated_;
    std::unique_ptr<ByteStream> decoder_;
    ByteStream* text_ = nullptr;
  };
}  // namespace sluice::io
