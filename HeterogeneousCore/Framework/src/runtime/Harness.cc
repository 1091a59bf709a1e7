#include "HeterogeneousCore/Framework/interface/Harness.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "HeterogeneousCore/Framework/interface/Generator.h"
#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Framework/src/products/Carry.h"
#include "HeterogeneousCore/Framework/src/products/HostStore.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    using Form = ProductType::Form;
    using HeldProducts = std::map<std::string, std::unique_ptr<HeldProduct>>;

    /// One event's product, as a port on the host has it.
    struct Place {
      ProductStore& store;
      Port const& port;
      Index event;
    };

    void copy_product(Place from, ProductStore& store, OutputPort const& to, Index event) {
      int const product = from.port.product;
      store.declare(to, event, from.store.extent(product, from.event).capacity());
      store.rows(to.product, event) = from.store.rows(product, from.event);
      store.links(to.product, event) = from.store.links(product, from.event);
      for (std::size_t i = 0; i < to.slots.size(); ++i) {
        void* const cells = from.store.address(from.port.slots[i], from.event);
        if (to.type.form == Form::object) {
          store.hold(to.slots[i], event, *std::ranges::find(from.store.objects(), cells, &std::shared_ptr<void>::get));
          continue;
        }
        Cells const size(to.type.identity ? nullptr : &to.type.columns[i], to.type);
        auto const bytes = size.total_bytes(from.store, product, from.event);
        std::copy_n(static_cast<std::byte*>(cells), bytes,
                    static_cast<std::byte*>(store.allocate(to.slots[i], event, bytes, size.alignment)));
      }
    }

    struct GivenEvent : Generator {
      std::deque<std::pair<HeldProduct*, OutputPort>> products;
      EventId id;

      std::size_t event_bytes() const override { return 0; }

      void generate(SourceContext& ctx) const override {
        if (id.run != 0) ctx.set_run(id.run);
        ctx.set_number(id.number);
        for (auto const& [held, port] : products) copy_product({held->store(), held->port, 0}, store_of(ctx), port, 0);
      }
    };

    struct KeepOutputs : Consumer {
      std::deque<InputPort> products;
      HeldProducts* kept = nullptr;
      mutable bool has_run = false;

      void consume(ScopedContext& ctx) const override {
        has_run = true;
        for (auto const& port : products) {
          auto& held =
              *((*kept)[port.reads.description] = std::make_unique<HeldProduct>(port.reads.description, port.type));
          copy_product({store_of(ctx), port, 0}, held.store(), held.port, 0);
        }
      }
    };
  }  // namespace

  HeldProduct::HeldProduct(std::string const& name, ProductType type)
      : port(&owner, name, Side::host, std::move(type)) {
    port.product = 0;
    port.slots.resize(port.type.identity ? 1 : port.type.columns.size());
    std::iota(port.slots.begin(), port.slots.end(), 0);
    memory = std::make_unique<HostStore>(std::vector(port.slots.size(), Side::host), 1);
  }

  HeldProduct::~HeldProduct() = default;

  ProductStore& HeldProduct::store() { return memory->store; }

  std::unique_ptr<Port> HeldProduct::port_for(ProductType type) const {
    if (!is_same_type(type, port.type))
      throw Error("output '{}' is {}, not {}", port.name, name_of(port.type), name_of(type));
    auto reader = std::make_unique<Port>(port.name, Side::host, std::move(type));
    reader->product = 0;
    if (port.type.identity) reader->slots = port.slots;
    for (auto const& wanted : reader->type.columns) {
      auto const place = find_column(port.type.columns, wanted.name);
      if (!place || describe_type(port.type.columns[*place]) != describe_type(wanted)) {
        throw Error("output '{}' has no column '{}' as {}", port.name, wanted.name, describe_type(wanted));
      }
      reader->slots.push_back(static_cast<int>(*place));
    }
    return reader;
  }
}  // namespace sluice::detail

namespace sluice {
  bool Harness::run(Backend backend, std::uint64_t run, std::uint64_t event) {
    using namespace detail;
    outputs_.clear();
    auto const module = object_ ? object_ : std::shared_ptr<Module>(find_module_type(type_, "").make());
    auto const source = std::make_shared<GivenEvent>();
    source->id = {.run = run, .number = event};
    auto const sink = std::make_shared<KeepOutputs>();
    sink->kept = &outputs_;
    sink->takes_any_gate = true;

    Job job;
    job.set("backend", name_of(backend)).set("events", 1).set("threads", 1).set("debug", true);
    job.add("source", source);
    job.add("tested", module);
    auto& tested = job.section("tested").settings;
    tested.insert(parameters_.settings.begin(), parameters_.settings.end());
    std::map<std::string, std::vector<std::string>> references;
    for (auto const& [key, held] : inputs_) {
      auto const name = fmt::format("{}{}", key, std::string(references[key].size(), '\''));
      source->products.emplace_back(std::piecewise_construct, std::tuple(held.get()),
                                    std::tuple(source.get(), name, Side::host, held->port.type));
      references[key].push_back("source." + name);
    }
    for (auto const& [key, names] : references) {
      bool const is_list =
          std::ranges::any_of(module->lists, [&key](auto const* list) { return list->reads.key == key; });
      is_list ? job.keys("tested").set(key, names) : job.keys("tested").set(key, names.back());
    }

    if (kind_of(*module) != "producer") return job.run().events == 1;
    auto const keys = job.add("outputs", sink).set("only_if", "tested");
    for (auto const* const output : module->outputs) {
      if (output->type.form == Form::object && output->side == Side::device && !output->type.to_host) continue;
      auto const key = fmt::format("output{}", sink->products.size());
      sink->products.emplace_back(sink.get(), key, output->name, Side::host, output->type);
      keys.set(key, "tested." + output->name);
    }
    job.run();
    return sink->has_run;
  }

  detail::HeldProduct& Harness::output(std::string const& name) const {
    if (auto const found = outputs_.find(name); found != outputs_.end()) return *found->second;
    if (outputs_.empty())
      throw Error("there is no output '{}': the module has not run, or has rejected the event", name);
    std::vector<std::string> known;
    known.reserve(outputs_.size());
    for (auto const& output : outputs_) known.push_back(output.first);
    throw Error("there is no output '{}' that can reach the host{}", name, suggest(name, known));
  }
}  // namespace sluice
