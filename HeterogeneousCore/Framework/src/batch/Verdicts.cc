#include "HeterogeneousCore/Framework/src/batch/Verdicts.h"

#include <algorithm>
#include <numeric>

#include "HeterogeneousCore/Framework/src/batch/Batch.h"

namespace sluice::detail {
  namespace {
    constexpr char const* unwritten_flag = "the flag for `keep_if` is neither true nor false; did nothing write it?";
  }

  Verdicts::Verdicts(Batch& batch) : batch_(batch), stages_(batch.job.schedule.stages.size()) {}

  void Verdicts::reset() {
    given_.clear();
    given_columns_.clear();
    if (std::exchange(open_count_, 0) > 0) stages_.assign(stages_.size(), {});
  }

  Verdicts::OfStage& Verdicts::open(std::size_t stage) {
    if (!std::exchange(stages_[stage].is_open, true)) ++open_count_;
    return stages_[stage];
  }

  void Verdicts::settle() {
    auto const stage = batch_.stage();
    if (given_.empty() && given_columns_.empty() && !batch_.status.absent(stage)) return;
    for (auto const& flag : given_) {
      if (flag.keeps != nullptr) {
        open(stage).flags.push_back(flag);
      } else {
        batch_.status.reject(stage, flag.event);
      }
    }
    for (auto const* const column : given_columns_) {
      batch_.begin_section();
      open(stage).masks.push_back(column);
      open(stage).columns.push_back(
          static_cast<std::uint8_t const*>(download(batch_.recorder, column, batch_.size(), 1)));
    }
    given_.clear();
    given_columns_.clear();
    batch_.withdraw_absent(stage);
  }

  void Verdicts::inherit() {
    for (auto const maker : batch_.current().required) {
      if (!is_open(maker)) continue;
      auto& own = open(batch_.stage());
      own.inherits = true;
      for (auto const* const mask : masks(maker)) {
        if (std::ranges::count(own.masks, mask) == 0) own.masks.push_back(mask);
      }
    }
  }

  void Verdicts::receive_inherited(std::size_t stage) {
    if (stages_[stage].inherits) batch_.status.choose(stage, batch_.job.schedule.stages[stage].required);
  }

  void Verdicts::receive_own(std::size_t stage) {
    auto& own = stages_[stage];
    if (!own.is_open) return;
    auto& status = batch_.status;
    for (auto const& [event, keeps] : own.flags) {
      if (!status.is_present(stage, event)) continue;
      auto const flag = *reinterpret_cast<unsigned char const*>(keeps);
      if (flag > 1) batch_.fail(event, stage, unwritten_flag);
      if (flag == 0) status.reject(stage, event);
    }
    for (auto const* const column : own.columns) {
      if (std::reduce(column, column + status.size(), std::uint8_t{0}, std::bit_or()) > 1) {
        status.for_each(stage, 0, status.size(), [&](Index event) {
          if (column[event] > 1) batch_.fail(event, stage, unwritten_flag);
        });
      }
      status.reject(stage, column);
    }
    batch_.withdraw_absent(stage);
    own.is_open = own.inherits = false;
    own.flags.clear();
    own.masks.clear();
    own.columns.clear();
    --open_count_;
  }
}  // namespace sluice::detail
