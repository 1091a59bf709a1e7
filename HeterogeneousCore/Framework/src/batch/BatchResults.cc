#include "HeterogeneousCore/Framework/src/batch/BatchResults.h"

#include <algorithm>
#include <ranges>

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
    for (auto const side : {Side::device, Side::host}) {
      auto own =
          stage.module->object->accumulators | std::views::filter([&](auto* port) { return port->side == side; });
      std::size_t stride = 0;
      for (auto const* const accumulator : own) stride += accumulator->words();
      if (stride == 0) continue;
      auto const count = stride * attempt().size();
      if (attempt().size() > 1 && count > most_words_for_several_runs)
        throw OutOfMemory("accumulator '{}' is too large for so many runs at once", own.front()->name);
      constexpr std::int64_t zero = 0;
      auto& arena = side == Side::host ? recorder.staged() : recorder.batch_memory();
      auto* data = static_cast<std::int64_t*>(arena.take(count * sizeof zero, sizeof zero));
      if (side == Side::host) {
        std::fill_n(data, count, zero);
      } else {
        recorder.fill(data, checked_size(static_cast<std::int64_t>(count)), &zero, sizeof zero);
      }
      for (auto* const accumulator : own)
        open_.push_back({accumulator, std::exchange(data, data + accumulator->words()), stride});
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
    auto const words = std::ranges::find(open_, &accumulator, &Words::accumulator);
    if (words == open_.end()) throw Error("accumulator '{}' is another module's", accumulator.name);
    return words->data + (&slice_of(event) - attempt().data()) * words->stride;
  }

  void BatchResults::close_accumulators(Recorder& recorder) {
    auto const first = open_.front();
    auto* on_host = first.data;
    if (first.accumulator->side == Side::device && !recorder.stream().device().capabilities().is_host) {
      auto const bytes = first.stride * attempt().size() * sizeof *on_host;
      on_host = static_cast<std::int64_t*>(recorder.staging(bytes, sizeof *on_host));
      recorder.copy(on_host, first.data, bytes);
    }
    for (auto words : open_) {
      if (words.accumulator->side == Side::device) words.data = on_host + (words.data - first.data);
      closed_.push_back(words);
    }
  }

  void BatchResults::keep_attempt() {
    for (auto& slice : attempt()) {
      slice.sums.clear();
      for (auto& [accumulator, data, stride] : closed_) {
        for (std::size_t i = 0, count = accumulator->run_sums.size(); i < count; ++i) {
          if (data[i] != 0) slice.sums.emplace_back(&accumulator->run_sums[i], data[i]);
        }
        data += stride;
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
