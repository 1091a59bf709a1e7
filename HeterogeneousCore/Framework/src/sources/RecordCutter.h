#pragma once

#include "HeterogeneousCore/Framework/interface/RecordSource.h"
#include "HeterogeneousCore/Framework/src/sources/InputWindow.h"

namespace sluice::detail {
  /// Goes through one file, record by record, as a source cuts it.
  class RecordCutter {
   public:
    RecordCutter(std::string const& path, RecordSource& source, std::size_t max_record_bytes)
        : window_(path), source_(&source), max_record_bytes_(max_record_bytes) {}

    /// The whole record at the front of the window. Empty at the end, or if a pipe is quiet until `deadline` or an
    /// interrupt.
    std::span<std::byte const> front(Deadline deadline);
    void pop_front();

    bool at_end() const { return !in_header_ && window_.ended() && window_.bytes().empty(); }
    InputWindow const& window() const { return window_; }

   private:
    void measure();
    [[noreturn]] void fail_at_end() const;
    [[noreturn]] void fail(std::string_view cause) const;
    std::string_view piece() const { return in_header_ ? "header" : "record"; }

    InputWindow window_;
    RecordSource* source_;
    std::size_t max_record_bytes_;
    bool in_header_ = true;
    std::optional<std::size_t> length_;  ///< Of the header or record at the front.
  };
}  // namespace sluice::detail
