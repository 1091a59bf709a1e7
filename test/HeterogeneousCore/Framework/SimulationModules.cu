#include <atomic>

#include "HeterogeneousCore/Framework/interface/ConditionProducer.h"
#include "HeterogeneousCore/Framework/interface/Serial.h"
#include "HeterogeneousCore/Launch/interface/Select.h"
#include "test/HeterogeneousCore/Framework/Simulation.h"

namespace sluice::test::simulation {
  namespace {
    std::atomic<int> alive{0};

    struct Counted {
      Counted() { ++alive; }
      Counted(Counted const&) = delete;
      ~Counted() { --alive; }
    };

    struct Conditions : ConditionProducer {
      HostOutput<Numbers> numbers{this, "numbers"};
      HostOutput<Counted> counted{this, "counted"};

      Validity produce(ConditionContext& ctx) override {
        auto const run = ctx.event().run;
        std::ranges::fill(ctx.make(numbers, 3000).value, condition_of_run(run));
        ctx.make(counted);
        return Validity::runs(run / 2 * 2, run / 2 * 2 + 1);
      }
    };

    SLUICE_KERNEL int last_or_zero(View<int const> values) { return values.size() > 0 ? values[values.size() - 1] : 0; }

    SLUICE_KERNEL void transform(Index i, View<int const> in, View<int const> side, View<int const> conditions,
                                 int number, View<int> out) {
      out[i] = Node::mix(in[i], number + last_or_zero(side) + last_or_zero(conditions));
    }

    SLUICE_KERNEL void add_up(Index i, View<int const> in, Counter::View sum) { sum.add(in[i]); }
    SLUICE_KERNEL void fail_if(Index, bool fails, Check check) { check.require(!fails); }

    struct IsOdd {
      SLUICE_KERNEL bool operator()(int value) const { return value % 2 == 1; }
    };

    template <class Base>
    struct DeviceNode : Base {
      explicit DeviceNode(Node const& description) : node(description) {}

      Input<Numbers> input{this, "input", ""};
      Optional<Input<Numbers>> side{this, "side", ""};
      Optional<Input<Numbers>> conditions{this, "conditions", ""};
      Output<Numbers> output{this, "numbers"};
      Node node;

      DeviceSpan<int> transformed(ScopedContext& ctx) const {
        auto const in = ctx.get(input).value;
        auto const or_none = [](auto const& table) { return table ? table->value : DeviceSpan<int const>(); };
        ctx.scratch<std::byte>(node.scratch_bytes);
        bool const fails = node.fails(ctx.event().number);
        if (node.fault == Node::Fault::fails_check) ctx.launch<fail_if>(1, fails, ctx.check("injected"));
        auto const out = ctx.scratch<int>(in.size());
        ctx.launch<transform>(in.size(), in, or_none(ctx.get(side)), or_none(ctx.get(conditions)), node.number, out);
        if (node.fault == Node::Fault::overflows) {
          auto const size = ctx.scalar<Index>();
          ctx.fill(size, fails ? 2 : 1);
          ctx.fill(ctx.scratch<int>(size_on_device(size, 1)), 0);
        }
        return out;
      }

      void finish(ScopedContext& ctx, DeviceSpan<int> const& values) const {
        auto const event = ctx.event().number;
        if (node.fault == Node::Fault::throws && node.fails(event)) throw Error("injected");
        if (node.filter == Node::Filter::on_host && !node.keeps(event)) return ctx.reject();
        if (node.work == Node::Work::select) {
          auto const count = ctx.scalar<Index>();
          select(ctx, values, IsOdd{}, ctx.make(output, size_on_device(count, values.capacity())).value, count);
        } else {
          ctx.copy(ctx.make(output, values.size()).value, values);
        }
        if (node.filter != Node::Filter::on_device) return;
        auto const keeps = ctx.scalar<bool>();
        ctx.fill(keeps, node.keeps(event));
        ctx.keep_if(keeps);
      }
    };

    struct PlainNode : DeviceNode<Producer> {
      using DeviceNode::DeviceNode;
      void produce(ScopedContext& ctx) const override { finish(ctx, transformed(ctx)); }
    };

    SLUICE_KERNEL void decide(Index, View<int const> in, int number, bool* keeps, Index* size, bool checks,
                              Check check) {
      *keeps = Node::keeps(Node::key_of(in), number);
      *size = Node::fails(Node::key_of(in), number) ? 2 : 1;
      check.require(!checks || *size == 1);
    }

    struct OpaqueNode : DeviceNode<Producer> {
      using DeviceNode::DeviceNode;

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(input).value;
        auto const or_none = [](auto const& table) { return table ? table->value : DeviceSpan<int const>(); };
        ctx.scratch<std::byte>(node.scratch_bytes);
        auto const keeps = ctx.scalar<bool>();
        auto const size = ctx.scalar<Index>();
        bool const overflows = node.fault == Node::Fault::overflows;
        ctx.launch<decide>(1, in, node.number, keeps, size, node.fault != Node::Fault::none && !overflows,
                           ctx.check("injected"));
        if (overflows) ctx.fill(ctx.scratch<int>(size_on_device(size, 1)), 0);
        auto const values = node.selects() ? ctx.scratch<int>(in.size()) : ctx.make(output, in.size()).value;
        ctx.launch<transform>(in.size(), in, or_none(ctx.get(side)), or_none(ctx.get(conditions)), node.number, values);
        if (node.selects()) {
          auto const count = ctx.scalar<Index>();
          select(ctx, values, IsOdd{}, ctx.make(output, size_on_device(count, capacity_of(in))).value, count);
        }
        if (node.filter != Node::Filter::none) ctx.keep_if(keeps);
      }
    };

    struct RoundTripNode : DeviceNode<Producer> {
      using DeviceNode::DeviceNode;

      void produce(ScopedContext& ctx) const override {
        Counted const counted;
        auto values = transformed(ctx);
        for (auto trips = ctx.event().number % 3; trips > 0; --trips) {
          auto const on_host = co_await ctx.read(values);
          values = ctx.scratch<int>(on_host.size());
          ctx.upload(values, std::vector(on_host.begin(), on_host.end()));
        }
        finish(ctx, values);
      }
    };

    struct SerialNode : DeviceNode<SerialProducer> {
      using DeviceNode::DeviceNode;
      std::optional<std::uint64_t> run;

      bool may_repeat_events() const override { return true; }
      void begin_run(EventId const& first) override { run = first.run; }
      void end_run(EventId const&) override { run.reset(); }

      void produce(ScopedContext& ctx) override {
        if (run != ctx.event().run) throw Error("it is outside its run");
        finish(ctx, transformed(ctx));
      }
    };

    struct HostNode : Producer {
      explicit HostNode(Node const& description) : node(description) {}

      HostInput<Numbers> input{this, "input", ""};
      Optional<HostInput<Numbers>> side{this, "side", ""};
      Optional<HostInput<Numbers>> conditions{this, "conditions", ""};
      HostOutput<Numbers> output{this, "numbers"};
      Node node;

      void produce(ScopedContext& ctx) const override {
        if (node.fails(ctx.event().number)) throw Error("injected");
        if (!node.keeps(ctx.event().number)) return ctx.reject();
        auto const in = ctx.get(input).value;
        auto const or_none = [](auto const& table) { return table ? table->value : View<int const>(); };
        auto const out = ctx.make(output, in.size()).value;
        for (Index i = 0; i < in.size(); ++i) {
          transform(i, in, or_none(ctx.get(side)), or_none(ctx.get(conditions)), node.number, out);
        }
      }
    };

    struct SumNode : Consumer {
      Input<Numbers> input{this, "input", ""};
      Accumulator<Counter> sum{this, "sum"};

      void consume(ScopedContext& ctx) const override {
        auto const in = ctx.get(input).value;
        ctx.launch<add_up>(in.size(), in, ctx.get(sum));
      }
    };
  }  // namespace

  void add_conditions(Bench& bench) { bench.add<Conditions>("conditions", {}); }

  std::function<std::int64_t()> add_node(Bench& bench, Node const& node) {
    auto const name = name_of(node.number);
    std::map<std::string, std::string> keys{{"input", name_of(node.input)}};
    if (node.side_input) keys["side"] = name_of(*node.side_input);
    if (node.gate) keys["only_if"] = name_of(*node.gate);
    if (node.reads_conditions) keys["conditions"] = "conditions.numbers";
    if (node.work == Node::Work::on_host) {
      bench.add<HostNode>(name, keys, node);
    } else if (node.work == Node::Work::round_trip) {
      bench.add<RoundTripNode>(name, keys, node);
    } else if (node.is_opaque()) {
      bench.add<OpaqueNode>(name, keys, node);
    } else if (node.work == Node::Work::serial) {
      bench.add<SerialNode>(name, keys, node);
    } else {
      bench.add<PlainNode>(name, keys, node);
    }
    if (!node.accumulates) return [] { return 0; };
    return [&module = bench.add<SumNode>(name + "_sum", {{"input", name}})] { return module.sum.of_job(); };
  }

  int live_objects() { return alive; }
}  // namespace sluice::test::simulation
