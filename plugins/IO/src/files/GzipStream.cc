#include "plugins/IO/src/files/GzipStream.h"

#include <algorithm>
#include <utility>

namespace sluice::io {
  GzipStream::GzipStream(ByteStream& source, std::string name) : DecodingStream(source, std::move(name)) {}

  std::string GzipStream::decode(std::span<char>& input, std::span<char>& output, bool is_all) {
    if (part_ == Part::gap) {
      // gzip itself allows zeros after a member, as tape blocking leaves them.
      while (!input.empty() && input.front() == 0) input = input.subspan(1);
      if (input.empty()) return {};
      if (input.front() != '\x1F') return "the gzip data is damaged: incorrect header check";
      isal_inflate_init(&state_);
      header_ = {};
      state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
      part_ = Part::header;
    }
    state_.next_in = reinterpret_cast<std::uint8_t*>(input.data());
    state_.avail_in = static_cast<std::uint32_t>(input.size());
    state_.next_out = reinterpret_cast<std::uint8_t*>(output.data());
    state_.avail_out = static_cast<std::uint32_t>(output.size());
    // `isal_inflate` could read the header too, but forgets its flags where the input pauses inside it.
    auto status = part_ == Part::header ? isal_read_gzip_header(&state_, &header_) : ISAL_DECOMP_OK;
    if (status == ISAL_DECOMP_OK) {
      status = isal_inflate(&state_);
      part_ = state_.block_state == ISAL_BLOCK_FINISH ? Part::gap : Part::body;
    }
    if (status < 0 && status != ISAL_INCORRECT_CHECKSUM) {
      // ISA-L's counts cannot be trusted now, so what this call has inflated is dropped.
      return part_ == Part::header ? "the gzip data is damaged: incorrect header check"
                                   : "the gzip data is damaged: invalid deflate data";
    }
    bool const gave_nothing = state_.avail_out == output.size();
    input = input.last(std::min<std::size_t>(state_.avail_in, input.size()));
    output = output.last(state_.avail_out);
    if (status < 0) return "the gzip data is damaged: incorrect data check";
    return is_all && gave_nothing && part_ != Part::gap ? "the gzip data is truncated" : "";
  }
}  // namespace sluice::io
