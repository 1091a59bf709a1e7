#include "HeterogeneousCore/Framework/interface/Producer.h"

#include "HeterogeneousCore/Framework/interface/Consumer.h"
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
}  // namespace

SLUICE_MODULE(Faulty, "Makes a chosen mistake at event 37");
SLUICE_MODULE(FailsCheck, "Fails a check on the device at one event");
SLUICE_MODULE(BreaksAssertion, "Breaks an assertion at event 1");
