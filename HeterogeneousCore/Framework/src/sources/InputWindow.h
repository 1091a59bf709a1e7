#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "HeterogeneousCore/Utilities/interface/InputFile.h"

namespace sluice::detail {
  /// The bytes of a file that have been read and not yet passed, in one piece. Passed bytes are never overwritten, so
  /// whoever shares their chunk can use them where they were read.
  class InputWindow {
   public:
    using Chunk = std::shared_ptr<std::byte[]>;

    explicit InputWindow(std::string const& path) : file_(path) {}

    std::span<std::byte const> bytes() const { return {chunk_.get() + begin_, end_ - begin_}; }
    Chunk const& chunk() const { return chunk_; }
    /// Of `bytes` in the file.
    std::uint64_t offset() const { return offset_; }
    /// Whether the file has nothing after `bytes`.
    bool ended() const { return ended_; }

    void pass(std::size_t count) {
      begin_ += count;
      offset_ += count;
    }

    /// Reads more, towards `wanted` bytes if that is known. False if a pipe is quiet until `deadline` or an interrupt.
    bool extend(std::optional<std::size_t> wanted, Deadline deadline);

    std::string const& name() const { return file_.name(); }
    std::optional<double> share_passed() const { return file_.share_read(bytes().size()); }

   private:
    void make_room(std::optional<std::size_t> wanted);
    bool read(Deadline deadline);

    InputFile file_;
    Chunk chunk_;
    std::size_t capacity_ = 0;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
    std::uint64_t offset_ = 0;
    bool ended_ = false;
  };
}  // namespace sluice::detail
