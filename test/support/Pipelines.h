#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "HeterogeneousCore/Framework/interface/Generator.h"
#include "HeterogeneousCore/Framework/interface/Job.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "test/support/Backends.h"

// Jobs of modules that a test writes on the spot.

namespace sluice::test {
  SLUICE_TABLE(Numbers, (int, value));

  using Rows = std::vector<int>;
  using RowsByEvent = std::map<std::uint64_t, Rows>;

  struct InputEvent {
    Rows rows;
    std::optional<std::uint64_t> run = std::nullopt;
  };

  /// Event `i` has the one row `i`. With `run_length`, runs count from 1.
  std::vector<InputEvent> counting(int events, int run_length = 0);

  /// A producer of `Numbers` from `Numbers`.
  struct Step : Producer {
    Input<Numbers> input{this, "input", "Numbers"};
    Output<Numbers> output{this, "numbers"};
  };

  /// One whose `produce` is a function.
  struct Lambda final : Step {
    using Body = std::function<void(ScopedContext&, Lambda const&)>;
    explicit Lambda(Body produce_body) : body(std::move(produce_body)) {}
    void produce(ScopedContext& ctx) const override { body(ctx, *this); }

    void pass_on(ScopedContext& ctx) const {
      auto const in = ctx.get(input);
      ctx.copy(ctx.make(output, in.size()).value, in.value);
    }

    Body body;
  };

  /// A job behind a source of `Numbers`.
  class Bench {
   public:
    Bench(std::vector<InputEvent> events, Backend backend, int batch = 4, int threads = 2);

    template <class T>
    Bench& set(std::string const& key, T const& value) {
      configuration_.job.set(key, value);
      return *this;
    }

    /// `keys` are as on the command line.
    template <class Type, class... Args>
    Type& add(std::string const& name, std::map<std::string, std::string> const& keys, Args&&... args) {
      auto const module = std::make_shared<Type>(std::forward<Args>(args)...);
      add_object(name, detail::note_run_hooks(module), keys);
      return *module;
    }

    /// Adds a writer of that product, and returns what it will have committed, by the events' places.
    RowsByEvent const& collect(std::string const& product, std::string const& only_if = "");

    detail::Report run();

    std::vector<std::string> skipped;

   private:
    void add_object(std::string const& name, std::shared_ptr<Module> module,
                    std::map<std::string, std::string> const& keys);

    detail::Configuration configuration_;
  };

  detail::ModuleReport const& module_named(detail::Report const& report, std::string const& name);

  /// The places of the events.
  std::vector<std::uint64_t> places(RowsByEvent const& events);
}  // namespace sluice::test
