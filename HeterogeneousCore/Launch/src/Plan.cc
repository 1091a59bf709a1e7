#include "HeterogeneousCore/Launch/src/Plan.h"

#include <algorithm>

namespace sluice::detail {
  namespace {
    // Bounds the search when long sequences have little in common.
    constexpr std::size_t lookahead = 256;
  }  // namespace

  Group& Plan::join(Group::Kind kind, KernelInfo const* kernel, Account& account) {
    for (auto i = cursor_, end = std::min(used_, cursor_ + lookahead); i < end; ++i) {
      if (auto& group = *groups_[i]; group.kernel == kernel && group.kind == kind) {
        cursor_ = i + 1;
        group.last_event = event_;
        return group;
      }
    }
    return start(kind, kernel, account);
  }

  Group& Plan::start(Group::Kind kind, KernelInfo const* kernel, Account& account) {
    if (used_ == groups_.size()) groups_.push_back(std::make_unique<Group>());
    auto const at = [&](std::size_t i) { return groups_.begin() + static_cast<std::ptrdiff_t>(i); };
    std::rotate(at(cursor_), at(used_), at(used_ + 1));
    ++used_;
    auto& group = *groups_[cursor_++];
    group.kind = kind;
    group.kernel = kernel;
    group.account = &account;
    group.last_event = event_;
    return group;
  }

  void Plan::discard_event() {
    for (auto i = section_; i < cursor_; ++i) {
      auto& group = *groups_[i];
      if (group.last_event != event_) continue;
      if (!group.events.empty()) group.events.pop_back();
      if (group.guards.size() > group.row_count()) group.guards.pop_back();
      if (!group.copies.empty()) group.copies.pop_back();
      group.native = {};
      group.last_event = -1;
    }
  }

  void Plan::clear() noexcept {
    for (std::size_t i = 0; i < used_; ++i) {
      groups_[i]->events.clear();
      groups_[i]->guards.clear();
      groups_[i]->copies.clear();
      groups_[i]->native = {};
    }
    used_ = section_ = cursor_ = 0;
  }
}  // namespace sluice::detail
