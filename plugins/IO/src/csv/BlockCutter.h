#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "plugins/IO/src/events/Layout.h"
#include "plugins/IO/src/files/Bytes.h"
#include "plugins/IO/src/files/TextStream.h"

namespace sluice::io {
  /// Whole records of one file, which can be parsed apart from all others.
  struct TextBlock {
    std::shared_ptr<Bytes> storage;
    std::string_view text;                 ///< Empty, or ends in a line end.
    std::shared_ptr<Layout const> layout;  ///< Null only if `error` came before the first row.
    std::exception_ptr error;              ///< Why nothing can be read after this block.
    std::optional<double> share_read;
    bool last = false;
  };

  /// The serial part of reading a file: decodes it, finds its layout, and cuts it between records.
  class BlockCutter {
   public:
    /// Takes whole lines from the start of the file, and whether that is all of it. Gives nothing if it needs more.
    using FindLayout = std::function<std::optional<Layout>(std::string_view text, bool complete)>;

    BlockCutter(ByteStream& source, std::string name, std::string encoding, FindLayout find_layout,
                std::size_t block_bytes);

    /// The next block, or nothing while a pipe has no further whole record. Not to be called after the last block.
    std::optional<TextBlock> next();

    bool reads_plain_text() const { return stream_.is_plain(); }

   private:
    enum class Supply : std::uint8_t { more, quiet, ended, failed };

    Supply fill(TextBlock& block);
    bool cut(TextBlock& block, Supply supply);

    TextStream stream_;
    FindLayout find_layout_;
    std::size_t block_bytes_;
    std::shared_ptr<Layout const> layout_;
    std::string left_over_;
  };
}  // namespace sluice::io
