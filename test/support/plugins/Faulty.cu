#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Association.h"
#include "HeterogeneousCore/Launch/interface/Histogram.h"
#include "HeterogeneousCore/Launch/interface/Reduce.h"
#include "HeterogeneousCore/Launch/interface/Select.h"
#include "HeterogeneousCore/Launch/interface/Sort.h"
#include "HeterogeneousCore/Utilities/interface/Assert.h"

namespace {
  SLUICE_TABLE(Column, (float, x));

  SLUICE_KERNEL void write_to(sluice::Index i, sluice::View<float> out) { out[i] = 1; }

  struct Faulty : sluice::Producer {
    Input<Column> input{this, "input", "Values"};
    Output<Column> output{this, "values"};
    Parameter<bool> null_pointer{this, "null_pointer", false, "Write through a null pointer"};
    Parameter<bool> past_the_end{this, "past_the_end", false, "Write one element too many"};

    void produce(sluice::ScopedContext& ctx) const override {
      auto const out = ctx.make(output, ctx.get(input).size());
      bool const is_due = ctx.event().number == 37;
      ctx.launch<write_to>(out.capacity() + (is_due && *past_the_end ? 1 : 0),
                           is_due && *null_pointer ? sluice::DeviceSpan<float>(nullptr, out.size()) : out.x);
      co_await ctx.read(out.x);
    }
  };

  SLUICE_KERNEL void require(sluice::Index /*i*/, bool holds, sluice::Check check) { check.require(holds, 0); }

  struct FailsCheck : sluice::Consumer {
    Parameter<int> event{this, "event", "The event whose check fails"};

    void consume(sluice::ScopedContext& ctx) const override {
      ctx.launch<require>(1, std::cmp_not_equal(ctx.event().number, *event), ctx.check("it fails, as it was told to"));
    }
  };

  struct BreaksAssertion : sluice::Consumer {
    void consume(sluice::ScopedContext& ctx) const override { SLUICE_ASSERT(ctx.event().number != 1); }
  };

  using sluice::Index;

  struct Rising {
    SLUICE_KERNEL bool operator()(Index a, Index b) const { return a < b; }
  };

  SLUICE_KERNEL void take_size(Index, sluice::View<Index const> in, Index* size) { *size = in.size(); }

  SLUICE_KERNEL void zero_all(Index, sluice::View<Index> cells) {
    for (auto& cell : cells) cell = 0;
  }

  struct Overfull : sluice::Producer {
    Input<Column> input{this, "input", "Values, whose number is the count"};
    Output<Column> output{this, "values"};
    Parameter<std::string> reader{this, "reader", "What reads the span"};

    void produce(sluice::ScopedContext& ctx) const override {
      constexpr Index capacity = 2;
      auto const in = ctx.get(input);
      ctx.copy(ctx.make(output, in.size()).x, in.x);
      auto const count = ctx.scalar<Index>();
      auto const zeros = ctx.scratch<Index>(capacity);
      auto const out = ctx.scratch<Index>(capacity);
      auto const result = ctx.scalar<Index>();
      ctx.fill(count, in.capacity());
      ctx.fill(zeros, 0);
      sluice::DeviceSpan<Index const> const counted(zeros.device_pointer(), size_on_device(count, capacity));
      if (*reader == "reduce") sluice::reduce(ctx, counted, result);
      if (*reader == "exclusive_scan") sluice::exclusive_scan(ctx, counted, out);
      if (*reader == "inclusive_scan") sluice::inclusive_scan(ctx, counted, out);
      if (*reader == "histogram") sluice::histogram(ctx, counted, out);
      if (*reader == "select") sluice::select_indices(ctx, counted, out, result);
      if (*reader == "gather") sluice::gather(ctx, zeros, counted, out);
      if (*reader == "radix_sort") sluice::sort(ctx, counted, out);
      if (*reader == "merge_sort") sluice::sort(ctx, counted, out, Rising{});
      if (*reader == "associate") sluice::associate(ctx, counted, ctx.scratch<Index>(2), out);
      if (*reader == "kernel") ctx.launch<take_size>(1, counted, result);
      if (*reader == "kernel_in_place") ctx.launch<zero_all>(1, ctx.scratch<Index>(counted.size()));
    }
  };
}  // namespace

SLUICE_MODULE(Faulty, "Makes a chosen mistake at event 37");
SLUICE_MODULE(FailsCheck, "Fails a check on the device at one event");
SLUICE_MODULE(BreaksAssertion, "Breaks an assertion at event 1");
SLUICE_MODULE(Overfull, "Reads a span of two cells whose size on the device is the number of rows");
