#pragma once

#include <zlib.h>

#include <string>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/ByteStream.h"

namespace sluice::io {
  /// Inflates gzip data of one or more members.
  class GzipStream final : public ByteStream {
   public:
    GzipStream(ByteStream& source, std::string name);
    GzipStream(GzipStream const&) = delete;
    GzipStream(GzipStream&&) = delete;
    GzipStream& operator=(GzipStream const&) = delete;
    GzipStream& operator=(GzipStream&&) = delete;
    ~GzipStream() override;

    std::optional<std::size_t> read(std::span<char> into) override;

   private:
    void inflate_input();

    ByteStream* source_;
    std::string name_;
    std::vector<char> input_;
    z_stream zlib_{};
    bool between_members_ = false;
    std::string damage_;
  };
}  // namespace sluice::io
