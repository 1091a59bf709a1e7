#include "HeterogeneousCore/Framework/src/sources/RecordCutter.h"

#include "HeterogeneousCore/Framework/src/graph/ModuleErrors.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

namespace sluice::detail {
  std::span<std::byte const> RecordCutter::front(Deadline deadline) {
    while (!at_end()) {
      auto const bytes = window_.bytes();
      if (!length_ && (!bytes.empty() || window_.ended())) measure();
      if (length_ && *length_ <= bytes.size()) {
        if (!in_header_) return bytes.first(*length_);
        pop_front();
      } else if (window_.ended()) {
        fail_at_end();
      } else if (interrupted() || !window_.extend(length_, deadline)) {
        break;
      }
    }
    return {};
  }

  void RecordCutter::pop_front() {
    window_.pass(length_.value_or(0));
    length_.reset();
    in_header_ = false;
  }

  void RecordCutter::measure() {
    auto const bytes = window_.bytes();
    try {
      length_ = in_header_ ? source_->cut_header(bytes) : source_->cut(bytes);
    } catch (...) {
      fail(current_exception_text());
    }
    if (length_ == 0 && !in_header_) fail("the record has a length of 0");
    if (length_.value_or(bytes.size()) > max_record_bytes_) {
      fail(fmt::format("the {} has {} the limit of {} bytes; if that is no damage, raise source.max_record_bytes",
                       piece(), length_ ? fmt::format("{} bytes, past", *length_) : "no end within",
                       max_record_bytes_));
    }
  }

  void RecordCutter::fail_at_end() const {
    auto const held = window_.bytes().size();
    auto const share = length_ ? fmt::format("{} of its {} bytes", held, *length_)
                               : fmt::format("{} byte{}", held, held == 1 ? "" : "s");
    fail(fmt::format("the file ends inside a {}, after {}", piece(), share));
  }

  void RecordCutter::fail(std::string_view cause) const {
    throw Error("{}: at byte {}: {}", window_.name(), window_.offset(), cause);
  }
}  // namespace sluice::detail
