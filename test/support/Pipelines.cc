#include "test/support/Pipelines.h"

#include <algorithm>
#include <sstream>

#include "HeterogeneousCore/Framework/interface/Writer.h"

namespace sluice::test {
  namespace {
    struct GivenNumbers : Generator {
      HostOutput<Numbers> numbers{this, "numbers"};
      std::vector<InputEvent> events;

      std::size_t event_bytes() const override { return 1; }

      void generate(SourceContext& ctx) const override {
        auto const& [rows, run] = events.at(ctx.event().place);
        if (run) ctx.set_run(*run);
        std::ranges::copy(rows, ctx.make(numbers, static_cast<Index>(rows.size())).value.begin());
      }
    };

    struct CollectNumbers : Writer {
      HostInput<Numbers> input{this, "input", "Numbers"};
      RowsByEvent events;

      void format(ScopedContext const& ctx, std::string& bytes) const override {
        auto const in = ctx.get(input);
        bytes += fmt::format("{} {}", ctx.event().place, in.size());
        for (int const value : in.value) bytes += fmt::format(" {}", value);
        bytes += '\n';
      }

      void commit(std::string_view bytes) override {
        std::istringstream text{std::string(bytes)};
        for (std::uint64_t place = 0, size = 0; text >> place >> size;) {
          if (!events.empty() && place <= events.rbegin()->first) throw Error("event {} is out of order", place);
          events[place].resize(size);
          for (int& value : events[place]) text >> value;
        }
      }
    };
  }  // namespace

  std::vector<InputEvent> counting(int events, int run_length) {
    std::vector<InputEvent> input;
    for (int i = 0; i < events; ++i) {
      input.push_back({{i}});
      if (run_length > 0) input.back().run = 1 + i / run_length;
    }
    return input;
  }

  Bench::Bench(std::vector<InputEvent> events, Backend backend, int batch, int threads)
      : configuration_(detail::Configuration::from_text("source.type = 'GivenNumbers'", "test")) {
    set("backend", name_of(backend)).set("batch", batch).set("threads", threads).set("events", events.size());
    auto const source = std::make_shared<GivenNumbers>();
    source->events = std::move(events);
    configuration_.source.object = detail::note_run_hooks(source);
  }

  void Bench::add_object(std::string const& name, std::shared_ptr<Module> module,
                         std::map<std::string, std::string> const& keys) {
    configuration_.set("modules." + name + ".type", "Own", "test");
    configuration_.modules.back().object = std::move(module);
    for (auto const& [key, value] : keys) configuration_.set(fmt::format("modules.{}.{}", name, key), value, "test");
  }

  RowsByEvent const& Bench::collect(std::string const& product, std::string const& only_if) {
    auto const name = fmt::format("writer{}", configuration_.modules.size());
    return add<CollectNumbers>(name, {{"input", product}, {"only_if", only_if}}).events;
  }

  detail::Report Bench::run() {
    detail::JobObserver observer;
    observer.on_skip = [this](std::string const& failure) { skipped.push_back(failure); };
    return detail::run_job(configuration_, observer);
  }

  detail::ModuleReport const& module_named(detail::Report const& report, std::string const& name) {
    return report.modules.at(std::ranges::find(report.modules, name, &detail::ModuleReport::name) -
                             report.modules.begin());
  }

  std::vector<std::uint64_t> places(RowsByEvent const& events) {
    std::vector<std::uint64_t> all;
    for (auto const& event : events) all.push_back(event.first);
    return all;
  }
}  // namespace sluice::test
