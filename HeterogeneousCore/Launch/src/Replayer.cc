#include "HeterogeneousCore/Launch/src/Replayer.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Device/interface/detail/NvtxRange.h"

namespace sluice::detail {
  namespace {
    constexpr std::size_t fewest_launches = 2;
    constexpr std::size_t most_sequences = 32;
    // Making a graph costs as much as launching its kernels some tens of times.
    constexpr int repeats_before_graph = 16;

    auto members(Grid const& grid) {
      auto const& [rows, first_block, overflows, row_count, blocks_per_row, blocks, guards, bounds_fault,
                   shared_bytes] = grid;
      return std::tuple(rows, first_block, overflows, row_count, blocks_per_row, blocks, guards, bounds_fault,
                        shared_bytes);
    }

    /// With a table of rows, the kernel does not look at the first one.
    bool has_same_arguments(KeptLaunch const& kept, KernelLaunch const& launch) {
      return members(kept.grid) == members(launch.grid) &&
             (launch.grid.rows || std::memcmp(kept.first_row.data(), launch.first_row, kept.first_row.size()) == 0);
    }
  }  // namespace

  Replayer::Sequence& Replayer::find_or_add(Place place, std::span<KernelLaunch const> launches) {
    auto const found = std::ranges::find_if(sequences_, [&](Sequence const& sequence) {
      return sequence.place == place &&
             std::ranges::equal(sequence.latest, launches, {}, &KeptLaunch::kernel, &KernelLaunch::kernel);
    });
    if (found != sequences_.end()) {
      sequences_.splice(sequences_.begin(), sequences_, found);
    } else {
      if (sequences_.size() == most_sequences) sequences_.pop_back();
      sequences_.push_front({place,
                             std::vector<KeptLaunch>(launches.begin(), launches.end()),
                             std::vector(launches.size(), false),
                             0,
                             {}});
    }
    return sequences_.front();
  }

  bool Replayer::replay(Place place, std::span<KernelLaunch const> launches, Stream const& stream) {
    if (launches.size() < fewest_launches) return false;
    auto& [_, latest, is_stale, repeats, graph] = find_or_add(place, launches);
    for (std::size_t i = 0; i < launches.size(); ++i) {
      if (has_same_arguments(latest[i], launches[i])) continue;
      latest[i].assign(launches[i]);
      is_stale[i] = true;
    }
    if (!graph) {
      if (repeats > repeats_before_graph) return false;  // its one attempt has failed
      ++repeats;
      if (repeats <= repeats_before_graph) return false;
      graph = stream.device().impl().make_graph(launches);
      if (!graph) return false;
      is_stale.assign(launches.size(), false);
    }
    NvtxRange const range("replay");
    for (std::size_t i = 0; i < launches.size(); ++i) {
      if (is_stale[i]) graph->change(i, launches[i]);
      is_stale[i] = false;
    }
    graph->launch(*stream.submit());
    return true;
  }
}  // namespace sluice::detail
