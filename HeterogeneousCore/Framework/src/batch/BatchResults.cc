#include "HeterogeneousCore/Framework/src/batch/BatchResults.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/src/graph/ModuleErrors.h"
#include "HeterogeneousCore/Framework/src/results/Journal.h"
#include "HeterogeneousCore/Utilities/interface/Assert.h"

namespace sluice::detail {
  namespace {
    // Each run in a batch has words of its own. Past this many, the batch is split.
    constexpr std::size_t most_words_for_several_runs = std::size_t{1} << 24;
  }  // namespace

  void BatchResults::begin_attempt() {
    used_ = kept_;
    closed_.clear();
  }

  BatchResults::RunSlice& BatchResults::add_slice(Index first, EventId const& id) {
    if (used_ == slices_.size()) slices_.emplace_back().written.resize(job_.schedule.stages.size());
    auto& slice = slices_[used_++];
    slice.first = slice.end = first;
    slice.span = {id, id};
    for (auto& parts : slice.written) {
      for (auto& part : parts) part.clear();
    }
    return slice;
  }

  void BatchResults::open_accumulators(Stage const& stage, Recorder& recorder) {
    open_.clear();
    for (auto const* const accumulator : stage.module->object->accumulators) {
      auto const count = accumulator->words() * attempt().size();
      if (attempt().size() > 1 && count > most_words_for_several_runs)
        throw OutOfMemory("accumulator '{}' is too large for so many runs at once", accumulator->name);
      constexpr std::int64_t zero = 0;
      bool const on_host = accumulator->side == Side::host;
      auto* const data =
          static_cast<std::int64_t*>(on_host ? recorder.staging(count * sizeof zero, sizeof zero)
                                             : recorder.batch_memory().take(count * sizeof zero, sizeof zero));
      if (on_host) {
        std::fill_n(data, count, zero);
      } else {
        recorder.fill(data, static_cast<Index>(count), &zero, sizeof zero);
      }
      open_.push_back({data, accumulator->words()});
    }
  }

  BatchResults::RunSlice& BatchResults::slice_of(Index event) {
    auto const slices = attempt();
    SLUICE_ASSERT(!slices.empty());
    return *std::ranges::upper_bound(slices.begin(), slices.end() - 1, event, {}, &RunSlice::end);
  }

  std::string& BatchResults::own_bytes(std::size_t stage, Index event) {
    auto& parts = slice_of(event).written[stage];
    return parts.empty() ? parts.emplace_back() : parts.front();
  }

  std::int64_t* BatchResults::words_of(AccumulatorPort const& accumulator, Index event) {
    auto const& words = open_.at(accumulator.place);
    return words.data + (&slice_of(event) - attempt().data()) * words.count;
  }

  void BatchResults::close_accumulators(Stage const& stage, Recorder& recorder) {
    for (auto* const accumulator : stage.module->object->accumulators) {
      auto words = open_[accumulator->place];
      if (accumulator->side == Side::device) {
        auto const bytes = words.count * attempt().size() * sizeof *words.data;
        auto* const on_host = static_cast<std::int64_t*>(recorder.staging(bytes, sizeof *words.data));
        recorder.copy(on_host, std::exchange(words.data, on_host), bytes);
      }
      closed_.emplace_back(accumulator, words);
    }
  }

  void BatchResults::keep_attempt() {
    for (auto& slice : attempt()) {
      slice.sums.clear();
      for (auto& [accumulator, words] : closed_) {
        for (std::size_t i = 0; i < words.count; ++i) {
          if (words.data[i] != 0) slice.sums.emplace_back(&accumulator->run_sums[i], words.data[i]);
        }
        words.data += words.count;
      }
    }
    kept_ = used_;
  }

  void BatchResults::commit(std::function<void(std::size_t)> const& after_writer) {
    auto const& stages = job_.schedule.stages;
    for (auto& slice : std::span(slices_).first(kept_)) {
      if (job_.schedule.tracks_runs) job_.runs.enter_commit(slice.span);
      for (auto const& [sum, word] : slice.sums) *sum += word;
      for (std::size_t i = 0; i < stages.size(); ++i) {
        for (auto& part : slice.written[i]) {
          if (part.empty()) continue;
          if (job_.journal && !stages[i].writer->writes_parts()) {
            job_.journal->add(i, part);
          } else {
            in_module(*stages[i].module, [&] { stages[i].writer->take(part); });
          }
          after_writer(i);
        }
      }
    }
  }
}  // namespace sluice::detail
