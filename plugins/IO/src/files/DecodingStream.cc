#include "plugins/IO/src/files/DecodingStream.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t coded_bytes = std::size_t{128} << 10;
    constexpr std::size_t decoded_bytes = std::size_t{256} << 10;
  }  // namespace

  DecodingStream::DecodingStream(ByteStream& source, std::string name)
      : source_(&source),
        name_(std::move(name)),
        input_buffer_(coded_bytes),
        output_buffer_(decoded_bytes),
        input_(input_buffer_.data(), 0) {}

  std::optional<std::size_t> DecodingStream::read(std::span<char> into) {
    while (decoded_.empty()) {
      if (!fault_.empty()) throw Error("{}: {}", name_, fault_);
      std::span room(output_buffer_.data(), decoded_bytes);
      auto const unused = input_.size();
      fault_ = decode(input_, room, source_ended_);
      decoded_ = {output_buffer_.data(), room.data()};
      if (!decoded_.empty() || !fault_.empty() || input_.size() < unused) continue;
      if (source_ended_) return 0;
      if (!read_input()) return std::nullopt;
    }
    auto const count = std::min(into.size(), decoded_.size());
    std::copy_n(decoded_.data(), count, into.data());
    decoded_ = decoded_.subspan(count);
    return count;
  }

  /// False while a pipe is quiet.
  bool DecodingStream::read_input() {
    std::memmove(input_buffer_.data(), input_.data(), input_.size());
    input_ = {input_buffer_.data(), input_.size()};
    auto const count = source_->read({input_buffer_.data() + input_.size(), coded_bytes - input_.size()});
    input_ = {input_buffer_.data(), input_.size() + count.value_or(0)};
    source_ended_ = count == 0;
    return count.has_value();
  }
}  // namespace sluice::io
