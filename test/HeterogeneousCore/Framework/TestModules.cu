// Small modules over one column of integers, for the tests of the framework.

#include <atomic>
#include <memory>
#include <numeric>

#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Reduce.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "test/HeterogeneousCore/Framework/TestModules.h"
#include "test/support/Backends.h"

namespace sluice::test {
  std::atomic<int> live_coroutines{0};
  std::atomic<int> native_calls{0};

  // It has a name, since nvcc would confuse an unnamed one with those of the tests that use `sluice::test`.
  namespace modules {
    SLUICE_TABLE(Numbers, (int, value));
    SLUICE_TABLE(Weighted, (int, value), (int, factor, 3));
    SLUICE_TABLE(Wide, (int, value), (float, half), (std::int8_t, sign));

    SLUICE_KERNEL void add(Index i, Numbers::ConstView in, int amount, Numbers::View out) {
      out.value[i] = in.value[i] + amount;
    }

    SLUICE_KERNEL void weigh(Index i, Weighted::ConstView in, Numbers::View out) {
      out.value[i] = in.value[i] * in.factor[i];
    }

    SLUICE_KERNEL void widen(Index i, Numbers::ConstView in, float const* halves, Wide::View out) {
      out.value[i] = in.value[i];
      out.half[i] = 0.5F * (halves ? halves[i] : static_cast<float>(in.value[i]));
      out.sign[i] = in.value[i] < 0 ? -1 : 1;
    }

    SLUICE_KERNEL void mark_even(Index i, Numbers::ConstView in, bool* even) { even[i] = in.value[i] % 2 == 0; }

    SLUICE_KERNEL void keep_even(Index i, Numbers::ConstView in, Index const* places, Numbers::View out) {
      if (in.value[i] % 2 == 0 && places[i] < out.size()) out.value[places[i]] = in.value[i];
    }

    struct Step : Producer {
      Input<Numbers> input{this, "input", "Numbers"};
      Output<Numbers> output{this, "numbers"};
    };

    struct Add : Step {
      Parameter<int> amount{this, "amount", 1, "What to add"};

      void prepare() override { amount.require(*amount != 0, "it must not be 0"); }

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(input);
        ctx.launch<add>(in.size(), in, *amount, ctx.make(output, in.size()));
      }
    };

    struct KeepEven : Step {
      Parameter<Index> capacity{this, "capacity", 100, "The most rows"};

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(input);
        auto const even = ctx.scratch<bool>(in.size());
        auto const places = ctx.scratch<Index>(in.size());
        auto const count = ctx.scalar<Index>();
        ctx.launch<mark_even>(in.size(), in, even);
        exclusive_scan(ctx, even, places, count);
        ctx.launch<keep_even>(in.size(), in, places, ctx.make(output, size_on_device(count, *capacity)));
      }
    };

    /// Makes as many rows as the input sums to. Events with an odd sum go to the host a second time.
    struct RepeatSum : Step {
      struct Alive {
        Alive() { ++live_coroutines; }
        ~Alive() { --live_coroutines; }
      };

      void produce(ScopedContext& ctx) const override {
        Alive const alive;
        auto const in = ctx.get(input);
        auto const total = ctx.scalar<int>();
        reduce(ctx, in.value, total);
        int const sum = co_await ctx.read(total);
        if (sum < 0) throw Error("the sum is {}", sum);
        int cell = 0;
        if (sum % 2 == 1) {
          auto const values = co_await ctx.read(in.value);
          cell = values[values.size() - 1];
        }
        ctx.fill(ctx.make(output, sum).value, cell);
      }
    };

    struct UploadCount : Step {
      void produce(ScopedContext& ctx) const override {
        std::vector<int> local(ctx.get(input).capacity());
        std::iota(local.begin(), local.end(), static_cast<int>(ctx.event().number));
        ctx.upload(ctx.make(output, ctx.get(input).size()).value, local);
        std::fill(local.begin(), local.end(), -1);
      }
    };

    struct Misbehave : Step {
      Parameter<std::string> how{this, "how", "What to do wrong"};

      void helper(ScopedContext& ctx) const { co_await ctx.read(ctx.get(input).value); }

      void produce(ScopedContext& ctx) const override {
        if (*how != "make nothing") ctx.fill(ctx.make(output, 1).value, 0);
        if (*how == "make twice") ctx.make(output, 1);
        if (*how == "cuda only") ctx.native([](cudaStream_t) {});
        if (*how == "throw int") throw 1;
        if (*how == "await in a helper") {
          helper(ctx);
          ctx.fill(ctx.scalar<int>(), 0);
        }
        if (*how == "throw after recording") {
          ctx.native(test::everywhere([] { ++native_calls; }));
          if (ctx.event().number == 2) throw Error("too late");
        }
      }
    };

    struct Weigh : Producer {
      Input<Weighted> input{this, "input", "Numbers, with a factor or without"};
      Output<Numbers> output{this, "numbers"};

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(input);
        ctx.launch<weigh>(in.size(), in, ctx.make(output, in.size()));
      }
    };

    struct Widen : Producer {
      Input<Numbers> input{this, "input", "Numbers"};
      Output<Wide> output{this, "wide"};
      Parameter<bool> unwritten{this, "unwritten", false, "Computes from scratch memory that nothing wrote"};

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(input);
        auto const halves = *unwritten ? ctx.scratch<float>(in.size()) : DeviceSpan<float>();
        ctx.launch<widen>(in.size(), in, halves, ctx.make(output, in.size()));
      }
    };

    struct ReverseOnHost : Producer {
      HostInput<Weighted> input{this, "input", "Numbers"};
      HostOutput<Numbers> reversed{this, "reversed"};
      HostOutput<Numbers> factors{this, "factors"};

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(input);
        std::reverse_copy(in.value.begin(), in.value.end(), ctx.make(reversed, in.size()).value.begin());
        std::copy(in.factor.begin(), in.factor.end(), ctx.make(factors, in.size()).value.begin());
      }
    };

    struct ThrowAt : Consumer {
      HostInput<Numbers> input{this, "input", "Numbers"};
      Parameter<std::vector<int>> events{this, "events", "Where to throw"};

      void consume(ScopedContext& ctx) const override {
        if (std::count(events->begin(), events->end(), static_cast<int>(ctx.event().number)) > 0)
          throw Error("as asked");
      }
    };

    SLUICE_MODULE(Add, "Adds a constant");
    SLUICE_MODULE(KeepEven, "Selects the even numbers");
    SLUICE_MODULE(RepeatSum, "Sizes its output from a result on the device");
    SLUICE_MODULE(UploadCount, "Uploads a local vector");
    SLUICE_MODULE(Misbehave, "Breaks a rule");
    SLUICE_MODULE(Weigh, "Multiplies by an optional column");
    SLUICE_MODULE(Widen, "Makes three columns");
    SLUICE_MODULE(ReverseOnHost, "Makes two products on the host");
    SLUICE_MODULE(ThrowAt, "Throws at given events");
  }  // namespace modules
}  // namespace sluice::test
