#include "HeterogeneousCore/Framework/src/graph/DeviceChoice.h"

#include "HeterogeneousCore/Framework/interface/Source.h"

namespace sluice::detail {
  namespace {
    // Starting and ending CUDA, and pinning a job's memory.
    constexpr double gpu_start_nanoseconds = 0.6e9;
    // What the host spends on a row to get it to a GPU.
    constexpr double upload_nanoseconds = 8;
  }  // namespace

  bool is_faster_on_cpu(Graph const& graph, int threads, std::optional<std::uint64_t> events) {
    double for_each_row = -upload_nanoseconds;
    for (auto const number : graph.order) {
      auto const& module = *graph.modules[number].object;
      // A program's own module may expect the memory of a GPU.
      auto const cost = module.is_made_by_type ? module.cpu_nanoseconds_per_row() : std::nullopt;
      if (!cost) return false;
      for_each_row += *cost;
    }
    auto const size = static_cast<Source&>(*graph.modules.front().object).estimate_size();
    if (!size) return false;
    double const share = events && size->events > 0 ? std::min(1.0, static_cast<double>(*events) / size->events) : 1;
    // Most of an event's work stays on one thread.
    double const sharers = std::clamp<double>(share * size->events, 1, threads);
    return share * size->rows * for_each_row / sharers < gpu_start_nanoseconds;
  }
}  // namespace sluice::detail
