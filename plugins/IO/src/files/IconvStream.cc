#include "plugins/IO/src/files/IconvStream.h"

#include <cerrno>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::io {
  namespace {
    std::shared_ptr<void> open_converter(std::string const& encoding) {
      auto* const converter = ::iconv_open("UTF-8", encoding.c_str());
      if (reinterpret_cast<std::intptr_t>(converter) == -1) return nullptr;
      return {converter, ::iconv_close};
    }
  }  // namespace

  bool is_known_encoding(std::string const& encoding) { return open_converter(encoding) != nullptr; }

  IconvStream::IconvStream(ByteStream& source, std::string const& name, std::string encoding)
      : DecodingStream(source, name), encoding_(std::move(encoding)), converter_(open_converter(encoding_)) {
    if (!converter_) throw ConfigError("{}: iconv does not know the encoding '{}'; see `iconv -l`", name, encoding_);
  }

  std::string IconvStream::decode(std::span<char>& input, std::span<char>& output, bool is_all) {
    auto* from = input.data();
    auto unused = input.size();
    auto* to = output.data();
    auto room = output.size();
    // Without input, iconv gives the letter that it may hold back for a combining mark.
    auto const result = ::iconv(converter_.get(), is_all && input.empty() ? nullptr : &from, &unused, &to, &room);
    auto const failure = result == static_cast<std::size_t>(-1) ? errno : 0;
    bytes_used_ += input.size() - unused;
    input = input.last(unused);
    output = output.last(room);
    if (failure == EILSEQ) {
      return fmt::format("byte {} (from 0) is not {} text; set the reader's encoding", bytes_used_, encoding_);
    }
    if (failure == EINVAL && is_all) {
      return fmt::format("the {} text is truncated in the middle of a character", encoding_);
    }
    return {};
  }
}  // namespace sluice::io
