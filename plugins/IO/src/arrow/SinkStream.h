#pragma once

#include <arrow/io/interfaces.h>

#include <functional>

#include "plugins/IO/src/arrow/Checked.h"

namespace sluice::io {
  /// Hands what Arrow writes to a function, which may throw.
  class SinkStream final : public arrow::io::OutputStream {
   public:
    explicit SinkStream(std::function<void(std::string_view)> sink) : sink_(std::move(sink)) {}

    arrow::Status Close() override {
      sink_ = nullptr;
      return {};
    }

    bool closed() const override { return !sink_; }
    arrow::Result<std::int64_t> Tell() const override { return position_; }

    using OutputStream::Write;
    arrow::Status Write(void const* data, std::int64_t size) override {
      try {
        if (sink_) sink_({static_cast<char const*>(data), static_cast<std::size_t>(size)});
        position_ += size;
        return {};
      } catch (...) {
        failure_ = std::current_exception();
        sink_ = nullptr;
        return arrow::Status::IOError("cannot write");
      }
    }

    /// The sink's own error says more than what Arrow makes of it.
    void check_result(arrow::Status const& status) const {
      if (failure_) std::rethrow_exception(failure_);
      check(status);
    }

   private:
    std::function<void(std::string_view)> sink_;
    std::int64_t position_ = 0;
    std::exception_ptr failure_;
  };
}  // namespace sluice::io
