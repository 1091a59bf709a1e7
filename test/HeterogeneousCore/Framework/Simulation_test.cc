// SLUICE_SIMULATION_SEEDS is FIRST-LAST, or one seed. With SLUICE_SIMULATION_BACKEND=cuda it runs on a GPU.

#include "test/HeterogeneousCore/Framework/Simulation.h"

#include <cstdlib>
#include <future>
#include <numeric>
#include <random>
#include <set>

using namespace sluice;
using namespace sluice::test;
using namespace sluice::test::simulation;

namespace {
  class Dice {
   public:
    explicit Dice(std::uint64_t seed) : engine_(seed) {}
    int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
    bool one_in(int count) { return between(1, count) == 1; }

   private:
    std::mt19937_64 engine_;
  };

  struct Output {
    int node;
    std::optional<int> gate;
  };

  struct Scenario {
    explicit Scenario(Dice& dice) {
      std::uint64_t run = 1;
      for (int events = dice.between(0, 60); events > 0; --events) {
        if (dice.one_in(7)) run = dice.one_in(4) ? dice.between(1, 6) : run + 1;
        input.push_back({Rows(dice.one_in(20) ? 600 : dice.one_in(6) ? 0 : dice.between(0, 12)), run});
        for (int& value : input.back().rows) value = dice.between(0, 1000);
      }
      bool const has_faults = dice.one_in(2);
      int const count = dice.between(1, 8);
      for (int n = 0; n < count; ++n) {
        auto const earlier = [&](int lowest) {
          return n > lowest && dice.one_in(3) ? std::optional(dice.between(lowest, n - 1)) : std::nullopt;
        };
        nodes.push_back({n, static_cast<Node::Work>(dice.one_in(2) ? dice.between(5, 6) : dice.between(0, 4)),
                         static_cast<Node::Filter>(dice.one_in(3) ? dice.between(1, 2) : 0),
                         static_cast<Node::Fault>(has_faults && dice.one_in(3) ? dice.between(1, 3) : 0),
                         dice.between(std::max(-1, n - 3), n - 1), earlier(-1), earlier(0), dice.one_in(3),
                         dice.one_in(4), dice.one_in(3) ? 30000 : 0});
      }
      outputs.push_back({count - 1, std::nullopt});
      while (dice.one_in(2)) {
        outputs.push_back(
            {dice.between(-1, count - 1), dice.one_in(2) ? std::optional(dice.between(0, count - 1)) : std::nullopt});
      }
    }

    std::set<int> needed_nodes() const {
      std::set<int> needed;
      for (auto const& [node, gate] : outputs) needed.insert({node, gate.value_or(node)});
      for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
        if (node->accumulates) needed.insert(node->number);
        if (needed.contains(node->number))
          needed.insert({node->input, node->side_input.value_or(-1), node->gate.value_or(-1)});
      }
      return needed;
    }

    std::vector<InputEvent> input;
    std::vector<Node> nodes;
    std::vector<Output> outputs;
  };

  struct Prediction {
    explicit Prediction(Scenario const& scenario) : outputs(scenario.outputs.size()), sums(scenario.nodes.size()) {
      for (std::uint64_t event = 0; event < scenario.input.size(); ++event) {
        auto const products = run_event(scenario, event);
        if (!products) {
          failed.push_back(event);
          continue;
        }
        for (std::size_t i = 0; i < outputs.size(); ++i) {
          auto const [node, gate] = scenario.outputs[i];
          if (products->contains(node) && products->contains(gate.value_or(-1))) outputs[i][event] = products->at(node);
        }
        for (auto const& [node, rows] : *products) {
          if (node >= 0 && scenario.nodes[node].accumulates)
            sums[node] = std::accumulate(rows.begin(), rows.end(), sums[node]);
        }
      }
    }

    static std::optional<std::map<int, Rows>> run_event(Scenario const& scenario, std::uint64_t event) {
      auto const needed = scenario.needed_nodes();
      std::map<int, Rows> products{{-1, scenario.input[event].rows}};
      for (auto const& node : scenario.nodes) {
        if (!needed.contains(node.number) || !products.contains(node.input) ||
            !products.contains(node.gate.value_or(-1)))
          continue;
        auto const& read = products[node.input];
        auto const decider = node.is_opaque() ? Node::key_of({read.data(), static_cast<Index>(read.size())}) : event;
        if (node.fails(decider)) return std::nullopt;
        if (!node.keeps(decider)) continue;
        int key = node.number + (node.reads_conditions ? condition_of_run(scenario.input[event].run.value_or(0)) : 0);
        if (auto const side = products.find(node.side_input.value_or(-2));
            side != products.end() && !side->second.empty()) {
          key += side->second.back();
        }
        auto& rows = products[node.number] = products[node.input];
        for (int& value : rows) value = Node::mix(value, key);
        if (node.selects()) std::erase_if(rows, [](int value) { return value % 2 == 0; });
      }
      return products;
    }

    std::vector<std::uint64_t> failed;
    std::vector<RowsByEvent> outputs;
    std::vector<std::int64_t> sums;
  };

  struct Coverage {
    int whole = 0;
    int with_skips = 0;
    int stopped = 0;
    int faulted = 0;
    int restarted = 0;
    int recorded_once = 0;
    int masked = 0;  ///< A module was recorded once behind a filter that had rejected events.
    int both_ways = 0;
  };

  detail::Report run_or_abort_if_hung(Bench& bench, std::uint64_t seed) {
    auto report = std::async(std::launch::async, [&] { return bench.run(); });
    if (report.wait_for(std::chrono::minutes(3)) == std::future_status::timeout) {
      fmt::print(stderr, "the job hangs; repeat it with SLUICE_SIMULATION_SEEDS={}\n", seed);
      std::abort();
    }
    return report.get();
  }

  void simulate(std::uint64_t seed, Backend backend, Coverage& coverage) {
    Dice dice(seed);
    Scenario const scenario(dice);
    Prediction const prediction(scenario);
    emulated::Options options{.seed = seed};
    if (dice.one_in(3)) options.device_bytes = 400 << 10;
    if (dice.one_in(6)) options.launches_before_fault = dice.between(0, 150);
    EmulatedOptions const scope(options);

    int const batch = dice.one_in(4) ? 64 : dice.between(1, 12);
    Bench bench(scenario.input, backend, batch, dice.between(1, 4));
    bool const skips = !dice.one_in(3);
    std::vector<int> devices(dice.between(1, 3));
    for (int& device : devices) device = dice.between(0, 2) * (backend == Backend::emulated ? 1 : 0);
    bench.set("on_error", skips ? "skip" : "stop").set("lanes", dice.between(1, 6)).set("devices", devices);
    bench.set("debug", dice.one_in(15)).set("recording", dice.one_in(8) ? "per_event" : "auto");
    constexpr std::array memory_kinds{"caching", "caching", "direct", "async", "pool", "arena", "binning", "managed"};
    std::string const memory = memory_kinds[dice.between(0, memory_kinds.size() - 1)];
    INFO("with memory of the kind " << memory);
    bench.set("memory", memory);
    if (test::is_gpu(backend) && options.device_bytes != SIZE_MAX) bench.set("memory_limit", options.device_bytes);
    add_conditions(bench);
    std::vector<std::function<std::int64_t()>> sums;
    sums.reserve(scenario.nodes.size());
    for (auto const& node : scenario.nodes) sums.push_back(add_node(bench, node));
    std::vector<RowsByEvent const*> outputs;
    outputs.reserve(scenario.outputs.size());
    for (auto const& [node, gate] : scenario.outputs)
      outputs.push_back(&bench.collect(name_of(node), gate ? name_of(*gate) : ""));

    std::string failure;
    try {
      auto const report = run_or_abort_if_hung(bench, seed);
      auto const count = [&](auto is_met) {
        return std::ranges::any_of(report.modules,
                                   [&](auto const& module) {
                                     return module.name[0] == 'n' && module.took_whole_batches && is_met(module);
                                   })
                   ? 1
                   : 0;
      };
      coverage.restarted += report.restarts_for_memory > 0 ? 1 : 0;
      coverage.recorded_once += count([](auto const&) { return true; });
      coverage.masked +=
          count([&](auto const& module) { return module.events + report.events_skipped < report.events; });
      coverage.both_ways += count([](auto const& module) { return !module.why_per_event.empty(); });
    } catch (Error const& error) {
      failure = error.what();
    }
    INFO("the job's failure: " << failure);
    INFO("the first event that was skipped: " << (bench.skipped.empty() ? "" : bench.skipped.front()));
    bool const faulted = options.launches_before_fault && failure.find("has faulted") != std::string::npos;
    bool const stops = !skips && !prediction.failed.empty();
    if (!faulted && stops) REQUIRE_THAT(failure, mentions(fmt::format(", event {}: ", prediction.failed.front())));
    if (!faulted && !stops) REQUIRE(failure.empty());
    ++(faulted                     ? coverage.faulted
       : stops                     ? coverage.stopped
       : prediction.failed.empty() ? coverage.whole
                                   : coverage.with_skips);

    for (std::size_t i = 0; i < outputs.size(); ++i) {
      // A job that fails has committed a beginning.
      auto expected = prediction.outputs[i];
      if (!failure.empty())
        expected.erase(outputs[i]->empty() ? expected.begin() : expected.upper_bound(outputs[i]->rbegin()->first),
                       expected.end());
      REQUIRE(*outputs[i] == expected);
    }
    if (failure.empty()) {
      REQUIRE(bench.skipped.size() == prediction.failed.size());
      for (std::size_t i = 0; i < sums.size(); ++i) REQUIRE(sums[i]() == prediction.sums[i]);
    }
    REQUIRE(live_objects() == 0);
    REQUIRE(emulated::live_blocks() == 0);
  }
}  // namespace

TEST_CASE("random pipelines with delays and faults give no hang, leak or wrong bit", "[simulation]") {
  char const* const chosen = std::getenv("SLUICE_SIMULATION_SEEDS");
  std::string const seeds = chosen ? chosen : "1-200";
  char const* const backend = std::getenv("SLUICE_SIMULATION_BACKEND");
  Coverage coverage;
  for (auto seed = std::stoull(seeds); seed <= std::stoull(seeds.substr(seeds.find('-') + 1)); ++seed) {
    INFO("repeat it with SLUICE_SIMULATION_SEEDS=" << seed);
    simulate(seed, backend_named(backend ? backend : "").value_or(Backend::emulated), coverage);
  }
  auto const [whole, with_skips, stopped, faulted, restarted, recorded_once, masked, both_ways] = coverage;
  if (chosen || backend) {
    fmt::print("{} whole, {} with skips, {} stopped, {} faulted; {} ran out of memory\n", whole, with_skips, stopped,
               faulted, restarted);
    fmt::print("{} recorded a module once, {} under a mask, {} both ways\n", recorded_once, masked, both_ways);
  } else {
    CHECK(std::min({whole, with_skips, stopped, faulted, restarted, recorded_once, masked}) >= 5);
    CHECK(both_ways > 0);
  }
}
