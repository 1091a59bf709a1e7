#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "test/support/Pipelines.h"

// A random pipeline, described so that modules can run it and a plain loop can predict its results.

namespace sluice::test::simulation {
  struct Node {
    enum class Work { on_device, on_host, select, round_trip, serial, opaque, opaque_select };
    enum class Filter { none, on_host, on_device };
    enum class Fault { none, throws, fails_check, overflows };

    int number;
    Work work;
    Filter filter;
    Fault fault;
    // Other nodes; -1 is the source.
    int input;
    std::optional<int> side_input;
    std::optional<int> gate;
    bool reads_conditions;
    bool accumulates;
    Index scratch_bytes;

    SLUICE_KERNEL static int mix(int a, int b) {
      return static_cast<int>((static_cast<unsigned>(a) * 2654435761U + static_cast<unsigned>(b) * 40503U) >> 12);
    }

    /// It never looks at its event on the host, and so can be recorded once. It decides by its input's rows.
    bool is_opaque() const { return work == Work::opaque || work == Work::opaque_select; }
    bool selects() const { return work == Work::select || work == Work::opaque_select; }

    SLUICE_KERNEL static int key_of(View<int const> rows) { return rows.size() + (rows.size() > 0 ? rows[0] : 0); }

    /// `key` is the event's number, or for an opaque node `key_of` its input.
    SLUICE_KERNEL static bool keeps(int key, int number) { return mix(key, number) % 3 != 0; }
    SLUICE_KERNEL static bool fails(int key, int number) { return mix(number + 1, key) % 23 == 0; }

    bool keeps(std::uint64_t key) const { return filter == Filter::none || keeps(static_cast<int>(key), number); }
    bool fails(std::uint64_t key) const { return fault != Fault::none && fails(static_cast<int>(key), number); }
  };

  inline int condition_of_run(std::uint64_t run) { return static_cast<int>(run / 2) + 5; }

  /// Adds the module "conditions".
  void add_conditions(Bench& bench);

  /// Adds the node as the module "n0", "n1" and so on. Returns what gives the sum of its rows after the job.
  std::function<std::int64_t()> add_node(Bench& bench, Node const& node);

  inline std::string name_of(int node) { return node < 0 ? "source" : "n" + std::to_string(node); }

  /// Coroutines and conditions.
  int live_objects();
}  // namespace sluice::test::simulation
