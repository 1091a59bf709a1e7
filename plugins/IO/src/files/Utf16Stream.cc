#include "plugins/IO/src/files/Utf16Stream.h"

#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t utf16_input_bytes = std::size_t{64} << 10;
    constexpr char32_t replacement_character = 0xFFFD;

    bool is_high_surrogate(char32_t unit) { return (unit & 0xFC00U) == 0xD800U; }
    bool is_low_surrogate(char32_t unit) { return (unit & 0xFC00U) == 0xDC00U; }

    void append_utf8(std::string& text, char32_t code) {
      if (code < 0x80U) {
        text += static_cast<char>(code);
        return;
      }
      auto trailing = 1U + static_cast<unsigned>(code >= 0x800U) + static_cast<unsigned>(code >= 0x10000U);
      text += static_cast<char>((0xFF80U >> trailing) | (code >> (6 * trailing)));
      while (trailing-- > 0) text += static_cast<char>(0x80U | ((code >> (6 * trailing)) & 0x3FU));
    }
  }  // namespace

  Utf16Stream::Utf16Stream(ByteStream& source, std::endian order, std::string name)
      : source_(&source), order_(order), name_(std::move(name)) {}

  std::optional<std::size_t> Utf16Stream::read(std::span<char> into) {
    while (taken_ == decoded_.size()) {
      auto const left_over = input_.size();
      input_.resize(left_over + utf16_input_bytes);
      auto const count = source_->read(std::span(input_).subspan(left_over));
      input_.resize(left_over + count.value_or(0));
      if (count == 0 && left_over > 0) {
        throw Error("{}: the UTF-16 text is truncated in the middle of a character", name_);
      }
      if (count.value_or(0) == 0) return count;
      decode_input();
    }
    auto const count = decoded_.copy(into.data(), into.size(), taken_);
    taken_ += count;
    return count;
  }

  char32_t Utf16Stream::unit_at(std::size_t offset) const {
    char32_t const first = static_cast<unsigned char>(input_[offset]);
    char32_t const second = static_cast<unsigned char>(input_[offset + 1]);
    return order_ == std::endian::little ? (second << 8U) | first : (first << 8U) | second;
  }

  void Utf16Stream::decode_input() {
    decoded_.clear();
    taken_ = 0;
    std::size_t offset = 0;
    for (; offset + 2 <= input_.size(); offset += 2) {
      auto code = unit_at(offset);
      if (is_high_surrogate(code) && offset + 4 > input_.size()) break;
      if (is_high_surrogate(code) && is_low_surrogate(unit_at(offset + 2))) {
        offset += 2;
        code = 0x10000U + ((code & 0x3FFU) << 10U) + (unit_at(offset) & 0x3FFU);
      } else if (is_high_surrogate(code) || is_low_surrogate(code)) {
        code = replacement_character;
      }
      append_utf8(decoded_, code);
    }
    input_.erase(0, offset);
  }
}  // namespace sluice::io
