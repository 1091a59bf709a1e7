#include "test/support/TestJob.h"

#include <algorithm>
#include <cstring>

#include "HeterogeneousCore/Framework/interface/Source.h"
#include "HeterogeneousCore/Framework/interface/Writer.h"

namespace sluice::test {
  namespace {
    std::vector<Event> const* job_input = nullptr;
    std::vector<Event> job_output;

    struct ListClaim : Claim {
      using Claim::Claim;
      OpenOutput const* output = nullptr;

      void fill(Index, SourceContext& ctx) const override {
        auto const& event = job_input->at(ctx.event().number);
        auto const cells = ctx.make(*output, static_cast<Index>(event.begin()->second.size()));
        for (std::size_t i = 0; i < cells.size(); ++i) {
          auto const& column = event.at(output->schema()[i].name);
          visit_type(output->schema()[i].type, [&]<class T>(std::type_identity<T>) {
            if constexpr (std::is_arithmetic_v<T>) std::ranges::copy(column, static_cast<T*>(cells[i]));
          });
        }
      }
    };

    struct ListSource : Source {
      OpenOutput table{this, "table"};
      Index claimed = 0;

      std::unique_ptr<Claim> claim(ClaimLimits limits) override {
        auto next =
            std::make_unique<ListClaim>(std::min(limits.events, static_cast<Index>(job_input->size()) - claimed));
        next->output = &table;
        claimed += next->events();
        return next->events() > 0 ? std::move(next) : nullptr;
      }
    };

    /// Each column travels as doubles: its length, then its cells.
    struct Collect : Writer {
      JoinedInput input{this};

      void format(ScopedContext const& ctx, std::string& bytes) const override {
        auto const append = [&](double value) { bytes.append(reinterpret_cast<char const*>(&value), sizeof value); };
        auto const table = ctx.get(input);
        for (auto const& column : table.schema()) {
          append(table.size());
          visit_type(column.type, [&]<class T>(std::type_identity<T>) {
            if constexpr (std::is_arithmetic_v<T>) {
              for (T const cell : table.column<T>(column.name)) append(static_cast<double>(cell));
            }
          });
        }
      }

      void commit(std::string_view bytes) override {
        auto const take = [&] {
          double value = 0;
          std::memcpy(&value, bytes.data(), sizeof value);
          bytes.remove_prefix(sizeof value);
          return value;
        };
        while (!bytes.empty()) {
          auto& event = job_output.emplace_back();
          for (auto const& column : input.schema()) {
            auto& cells = event[column.name];
            cells.resize(static_cast<std::size_t>(take()));
            std::ranges::generate(cells, take);
          }
        }
      }
    };
  }  // namespace

  SLUICE_MODULE(ListSource, "Gives the events of a test");
  SLUICE_MODULE(Collect, "Keeps events for a test");

  Outcome run(std::string const& modules, std::vector<Event> const& input, Setup const& setup) {
    job_input = &input;
    job_output.clear();
    auto configuration =
        detail::Configuration::from_text("source.type = 'ListSource'\n[modules]\n" + modules, "test.toml");
    configuration.set("job.backend", name_of(setup.backend), "test");
    configuration.set("job.batch", std::to_string(setup.batch), "test");
    configuration.set("job.threads", std::to_string(setup.threads), "test");
    auto report = detail::run_job(configuration);
    return {job_output, std::move(report)};
  }

  std::vector<Event> const& collected() { return job_output; }

  std::vector<Event> values(std::vector<std::vector<double>> const& columns) {
    std::vector<Event> events;
    events.reserve(columns.size());
    for (auto const& column : columns) events.push_back({{"value", column}});
    return events;
  }
}  // namespace sluice::test
