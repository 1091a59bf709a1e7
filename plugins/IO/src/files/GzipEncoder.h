#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "plugins/IO/src/files/OrderedTasks.h"

namespace sluice::io {
  /// Makes one gzip member from pieces that the job's idle threads compress. The pieces start at fixed offsets, so the
  /// bytes do not depend on the thread count or on how the text is handed in.
  class GzipEncoder {
   public:
    /// `sink` gets the compressed bytes in order, from one thread at a time, until `finish` returns.
    explicit GzipEncoder(std::function<void(std::string_view)> sink) : sink_(std::move(sink)) {}

    void add(std::string_view text);
    void finish();

   private:
    void end_piece(bool final);

    std::function<void(std::string_view)> sink_;
    std::string piece_;
    std::uint64_t size_ = 0;
    std::uint32_t checksum_ = 0;
    OrderedTasks tasks_;  ///< Last, so that it ends first.
  };
}  // namespace sluice::io
