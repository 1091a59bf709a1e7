#pragma once

#include <array>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/ByteStream.h"

namespace sluice::io {
  /// Shows the first bytes of a stream without taking them out of it.
  class PeekStream final : public ByteStream {
   public:
    explicit PeekStream(ByteStream& source) : source_(&source) {}

    /// The first four bytes, or all of a shorter stream; nothing until they have arrived.
    std::optional<std::string_view> peek() {
      while (size_ < head_.size() && !ended_) {
        auto const count = source_->read(std::span(head_).subspan(size_));
        if (!count) return std::nullopt;
        size_ += *count;
        ended_ = *count == 0;
      }
      return std::string_view(head_.data(), size_);
    }

    std::optional<std::size_t> read(std::span<char> into) override {
      if (taken_ == size_) return ended_ ? 0 : source_->read(into);
      auto const count = std::string_view(head_.data(), size_).copy(into.data(), into.size(), taken_);
      taken_ += count;
      return count;
    }

   private:
    ByteStream* source_;
    std::array<char, 4> head_{};
    std::size_t size_ = 0;
    std::size_t taken_ = 0;
    bool ended_ = false;
  };
}  // namespace sluice::io
