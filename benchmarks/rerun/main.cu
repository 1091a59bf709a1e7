// Prints the median microseconds of a job on one event of four rows, from the caller's memory back to it.

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "DataFormats/Calorimeter/interface/Hits.h"
#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "HeterogeneousCore/Framework/interface/Generator.h"
#include "HeterogeneousCore/Framework/interface/Pipeline.h"

// The README's module, unchanged.
#include "docs/examples/Calibrate.cu"

namespace {
  constexpr sluice::Index rows = 4;
  constexpr float gain = 2;

  void fill(Hits::View hits, float weight) {
    for (sluice::Index i = 0; i < rows; ++i) hits.x[i] = hits.y[i] = 0, hits.layer[i] = 0, hits.weight[i] = weight;
  }

  void check(Energies::ConstView energies, float weight) {
    if (energies.size() != rows || energies.energy[rows - 1] != gain * weight) throw sluice::Error("wrong energies");
  }

  /// It is not reusable, so each job makes all modules anew.
  struct FourHits : sluice::Generator {
    HostOutput<Hits> hits{this, "hits"};

    void generate(sluice::SourceContext& ctx) const override { fill(ctx.make(hits, rows), 1); }
    std::size_t event_bytes() const override { return 0; }
  };

  struct CheckEnergies : sluice::Consumer {
    HostInput<Energies> energies{this, "energies", "Calibrated hits"};

    void consume(sluice::ScopedContext& ctx) const override { check(ctx.get(energies), 1); }
  };

  /// Over a second of calls, after a quarter as long to warm up.
  template <class Call>
  double median_microseconds(Call call) {
    using Clock = std::chrono::steady_clock;
    std::vector<double> times;
    for (auto const length : {std::chrono::milliseconds(250), std::chrono::milliseconds(1000)}) {
      times.clear();
      for (auto now = Clock::now(), end = now + length; now < end;) {
        call();
        auto const began = std::exchange(now, Clock::now());
        times.push_back(std::chrono::duration<double, std::micro>(now - began).count());
      }
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
  }
}  // namespace

SLUICE_MODULE(FourHits, "Four hits");
SLUICE_MODULE(CheckEnergies, "Checks the energies of four hits");

int main(int argc, char** argv) try {
  if (argc != 2) throw sluice::Error("usage: rerun cpu|cuda|emulated");
  sluice::Job in_memory;
  in_memory.set("backend", argv[1]);
  in_memory.add("calibrate", "Calibrate").set("hits", "source").set("gain", gain);
  auto generated = in_memory;
  generated.set("events", 1).add("source", "FourHits");
  generated.add("check", "CheckEnergies").set("energies", "calibrate");
  in_memory.add_input<Hits>("hits").add_output<Energies>("calibrate");

  sluice::Pipeline const pipeline(in_memory);
  sluice::Events input;
  input.add();
  auto const hits = input.make<Hits>("hits", rows);
  float weight = 0;
  auto const reused = median_microseconds([&] {
    fill(hits, ++weight);
    check(pipeline.run(input).outputs.get<Energies>("calibrate", 0), weight);
  });
  auto const new_modules = median_microseconds([other = sluice::Pipeline(generated)] { other.run(); });
  auto const job_run = median_microseconds([&] { generated.run(); });
  fmt::print("{{\"pipeline\": {:.2f}, \"pipeline_with_new_modules\": {:.2f}, \"job_run\": {:.2f}}}\n", reused,
             new_modules, job_run);
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
