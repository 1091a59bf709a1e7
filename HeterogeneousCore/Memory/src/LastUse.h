#pragma once

#include <optional>

#include "HeterogeneousCore/Device/interface/Stream.h"

namespace sluice::detail {
  /// The stream whose pending work may still use some freed memory.
  ///
  /// The point in that work is marked only when another stream wants the memory, so that reuse on one stream costs no
  /// device call. A borrowed stream may be destroyed after the free, so its point is marked at once.
  class LastUse {
   public:
    bool is_on(Stream const& stream) const { return id_ == stream.id(); }

    void set(Stream const& stream) noexcept {
      if (!renew(stream)) change_to(stream);
    }

    /// `set` where that takes no work; otherwise it returns false.
    bool renew(Stream const& stream) noexcept {
      is_marked_ = false;
      return is_on(stream) && stream_;
    }

    /// Has the later work of `taker` start only when the memory is unused.
    void pass_to(Stream const& taker) {
      if (is_on(taker) || (stream_ && stream_->known_idle())) return;
      if (stream_ && !is_marked_) mark_ = stream_->record();
      is_marked_ = true;
      taker.wait_for(mark_);
    }

    void forget() noexcept {
      id_ = 0;
      stream_.reset();
      mark_ = {};
    }

    void drain() const noexcept {
      if (stream_) stream_->drain();
    }

    /// The stream to free the memory on.
    Stream stream_for_free(Stream const& spare) noexcept {
      if (stream_) return *stream_;
      try {
        spare.wait_for(mark_);
      } catch (...) {  // NOLINT(bugprone-empty-catch): after a fault nothing more runs
      }
      return spare;
    }

   private:
    void change_to(Stream const& stream) noexcept {
      forget();
      id_ = stream.id();
      constexpr std::uintptr_t legacy_stream = 1;  // It is never destroyed.
      if (!stream.is_borrowed() || reinterpret_cast<std::uintptr_t>(stream.cuda_handle()) == legacy_stream) {
        stream_ = stream;
        return;
      }
      try {
        mark_ = stream.record();
      } catch (...) {
        stream.drain();
      }
    }

    std::uint64_t id_ = 0;
    std::optional<Stream> stream_;
    ReadyEvent mark_;
    bool is_marked_ = false;
  };
}  // namespace sluice::detail
