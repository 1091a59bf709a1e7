// Modules with the mistakes that `sluice verify` must name. A comment at the end of a line names the mistake in it.
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "DataFormats/Array/interface/DeviceArray.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Framework/interface/Serial.h"
#include "HeterogeneousCore/Launch/interface/Select.h"

namespace {
  using sluice::Index;
  using sluice::Team;
  using sluice::View;

  SLUICE_TABLE(Values, (float, x));
  SLUICE_TABLE(Results, (float, y), (Index, count), (std::uint8_t, flag));

  /// What the kernels have to work with.
  struct Tools {
    float const* table;
  };

  struct Shared {
    float first[4];
    float second[4];
  };

  // One kernel of each kind holds many mistakes, which keeps this file quick to compile.
  enum Mistake : Index {
    none,
    increment,
    counter,
    maximum,
    neighbour,
    last_writer,
    mixed_atomic,
    host_pointer,
    host_struct,
    past_size,
    past_array,
    past_pointer,
    before_pointer,
    past_scratch,
    past_local_array,
    unwritten_integer,
    unwritten_byte,
    unzeroed,
    unwritten_scratch,
    placed_by_counter,
    library_sine,
    library_power,
    bare_sqrt,
    wild_cast,
    wide_shift,
    zero_divisor,
    copied_block,
    constant_table,
    past_std_array,
    overflow,
    endless_wait,
    captured_variable,
    outside_phase,
    within_phase,
    across_teams,
    past_shared_member,
    past_shared,
    unwritten_shared,
    nested_phase,
    local_pointer,
    kept_scratch,
    static_counter,
  };

  SLUICE_KERNEL void start(Index i, Index mistake, Results::View out) {
    out.y[i] = 0;
    if (mistake != unwritten_integer || i != 1) out.count[i] = 0;  // unwritten_integer
    if (mistake != unwritten_byte || i != 1) out.flag[i] = 0;      // unwritten_byte
  }

  SLUICE_KERNEL void by_element(Index i, Index mistake, View<float const> x, View<float const> kept,
                                sluice::ArrayView<float const> grid, Tools tools, Index* total, float* spare,
                                Results::View out) {
    Index const next = (i + 1) % x.size();
    float local[2] = {1, 2};
    switch (mistake) {
      case none:
        out.flag[0] = 1, out.y[i] = sluice::sqrt(x[i]), sluice::atomic_add(out.count[0], 1);
        break;
      case increment:
        out.count[i % 2]++;
        break;  // increment
      case counter:
        *total += 1;
        break;  // counter
      case maximum:
        if (x[i] > out.y[0]) out.y[0] = x[i];
        break;  // maximum
      case neighbour:
        out.y[i] = x[i] + out.y[next];
        break;  // neighbour
      case last_writer:
        out.y[0] = x[i];
        break;  // last_writer
      case mixed_atomic:
        sluice::atomic_add(*total, 1), out.count[i] = *total;
        break;  // mixed_atomic
      case constant_table:
      case host_struct:
      case local_pointer:
        out.y[i] = tools.table[0];
        break;  // constant_table host_struct local_pointer
      case past_size:
        out.y[i] = kept[i];
        break;  // past_size
      case past_array:
        out.y[i] = grid(0, i + 1);
        break;  // past_array
      case past_pointer:
        out.y[i] = x.data()[i + 1];
        break;  // past_pointer
      case before_pointer:
        out.y.data()[i - 1] = 1;
        break;  // before_pointer
      case past_scratch:
        spare[i + 1] = 1;
        break;  // past_scratch
      case past_local_array:
        out.y[i] = local[i];
        break;  // past_local_array
      case copied_block:
        std::memcpy(out.y.data(), x.data() + i % 2, 3 * sizeof(float));
        break;  // copied_block
      case past_std_array:
        out.y[i] = std::array{1.0F, 2.0F}[sluice::min(i, 2)];
        break;  // past_std_array
      case overflow:
        out.count[i] = sluice::max_index - 1 + i;
        break;  // overflow
      case endless_wait:
        while (sluice::atomic_load(*total) == 0);
        break;  // endless_wait
      case unzeroed:
        sluice::atomic_add(*total, 1);
        break;  // unzeroed
      case unwritten_scratch:
        out.flag[i] = spare[i] > 0;
        break;  // unwritten_scratch
      case placed_by_counter:
        out.y[sluice::atomic_add(*total, 1)] = x[i];
        break;  // placed_by_counter
      case library_sine:
        out.y[i] = std::sin(x[i]);
        break;  // library_sine
      case library_power:
        out.y[i] = powf(x[i], 0.3F);
        break;  // library_power
      case bare_sqrt:
        out.y[i] = static_cast<float>(3 * sqrt(x[i]));
        break;  // bare_sqrt
      case wild_cast:
        out.count[i] = int(x[i] * 1e12F);
        break;  // wild_cast
      case wide_shift:
        out.count[i] = 1 << (31 + i);
        break;  // wide_shift
      case zero_divisor:
        out.count[i] = 7 / i;
        break;  // zero_divisor
      default:
        break;
    }
  }

  SLUICE_KERNEL void look_up(Index i, float const* table, Results::View out) {
    out.y[i] = table[0];  // host_pointer
  }

  SLUICE_KERNEL void by_team(Team<Shared> team, Index mistake, View<float const> x, Results::View out) {
    auto& shared = team.shared();
    float sum = 0;
    Index const own = team.index();
    if (mistake != unwritten_shared) team.for_each(4, [&](Index i) { shared.first[i] = shared.second[i] = x[0]; });
    switch (mistake) {
      case captured_variable:
        team.for_each(x.size(), [&](Index i) { sum += x[i]; });
        break;  // captured_variable
      case outside_phase:
        out.count[own] = 1;
        break;  // outside_phase
      case within_phase:
        team.for_each(3, [&](Index i) { shared.first[i] += shared.first[i + 1]; });
        break;  // within_phase
      case across_teams:
        team.once([&] { out.count[0] += 1; });
        break;  // across_teams
      case past_shared_member:
        team.for_each(x.size() + 4, [&](Index i) { shared.first[i] = 1; });
        break;  // past_shared_member
      case past_shared:
        team.for_each(x.size() + 4, [&](Index i) { *(shared.second + i) = 1; });
        break;  // past_shared
      case nested_phase:
        team.for_each(2, [&](Index) { team.once([] {}); });
        break;  // nested_phase
      default:
        sum = team.sum(4, [&](Index i) { return shared.first[i]; });  // unwritten_shared
    }
    team.once([&] { out.y[own] += sum; });
  }

  struct IsSmall {
    SLUICE_KERNEL bool operator()(float x) const { return x < 2.5F; }
  };

  struct Wrong : sluice::Producer {
    Input<Values> values{this, "values", "At least three rows"};
    Output<Results> results{this, "results"};
    Parameter<Index> mistake{this, "mistake", "Its number"};
    std::vector<float> table{1, 2, 3};
    mutable float* kept_memory = nullptr;

    void produce(sluice::ScopedContext& ctx) const override {
      auto in = ctx.get(values);
      auto out = ctx.make(results, in.size());
      auto total = ctx.scalar<Index>();
      auto spare = ctx.scratch<float>(in.size());
      auto room = ctx.scratch<float>(in.size());
      ctx.fill(room, 0);
      if (*mistake != unzeroed) ctx.fill(total, 0);
      auto kept = sluice::select(ctx, in.x, IsSmall(), room, ctx.scalar<Index>());
      sluice::DeviceArray<float const> const grid(in.x.subspan(0, 2), {2, 1});
      std::vector<float> const local{4, 5};
      static constexpr float constants[] = {6, 7};
      Tools const tools{*mistake == constant_table  ? constants
                        : *mistake == local_pointer ? local.data()
                                                    : table.data()};
      if (*mistake == kept_scratch && !kept_memory) kept_memory = spare.device_pointer();  // kept_scratch
      static Index calls = 0;
      Index const step = *mistake == static_counter ? ++calls : 0;  // static_counter

      ctx.launch<start>(in.size(), *mistake, out);
      ctx.launch<by_element>(in.size(), *mistake + 0 * step, in.x, kept, grid, tools, total, spare, out);
      if (*mistake == host_pointer) ctx.launch<look_up>(in.size(), table.data(), out);
      ctx.launch_teams<by_team>(2, *mistake, in.x, out);
    }
  };

  /// It may have state, but its scratch memory goes all the same.
  struct KeepsScratch : sluice::SerialProducer {
    Input<Values> values{this, "values", "Any rows"};
    Output<Results> results{this, "results"};
    float* kept = nullptr;

    void produce(sluice::ScopedContext& ctx) override {
      auto out = ctx.make(results, ctx.get(values).size());
      auto own = ctx.scratch<float>(1);
      ctx.fill(own, 1);
      ctx.launch<start>(out.size(), none, out);
      ctx.launch<look_up>(out.size(), kept ? kept : own.device_pointer(), out);
      kept = own.device_pointer();
    }
  };

  /// Its state lies on the heap, where only a comparison shows it.
  struct CountsCalls : sluice::Producer {
    Input<Values> values{this, "values", "Any rows"};
    Output<Values> counted{this, "counted"};
    std::unique_ptr<float> calls = std::make_unique<float>();

    void produce(sluice::ScopedContext& ctx) const override {
      ctx.fill(ctx.make(counted, ctx.get(values).size()).x, ++*calls);
    }
  };

  struct RacesInLambda : sluice::Producer {
    Input<Values> values{this, "values", "Any rows"};
    Output<Values> sums{this, "sums"};

    void produce(sluice::ScopedContext& ctx) const override {
      auto in = ctx.get(values);
      auto out = ctx.make(sums, 1);
      ctx.fill(out.x, 0);
      ctx.launch(in.size(), SLUICE_LAMBDA((in, out), (Index i) { out.x[0] += in.x[i]; }));  // in_lambda
    }
  };
}  // namespace

SLUICE_MODULE(Wrong, "Makes the mistake of that number");
SLUICE_MODULE(KeepsScratch, "Reads the scratch memory of the event before");
SLUICE_MODULE(CountsCalls, "Counts its calls on the heap");
SLUICE_MODULE(RacesInLambda, "Adds to one cell from all elements");
