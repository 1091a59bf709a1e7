#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "HeterogeneousCore/Framework/interface/Job.h"
#include "HeterogeneousCore/Framework/interface/Source.h"
#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "HeterogeneousCore/Framework/interface/detail/WarmJob.h"
#include "python/src/Bindings.h"
#include "python/src/ConfigurationBindings.h"
#include "python/src/Objects.h"
#include "python/src/Outputs.h"

// One module on one table, on the caller's thread, in a job that stays ready for the next call.

namespace sluice::python {
  namespace {
    std::atomic<int> calls_in_flight = 0;

    class OneTable final : public Source {
     public:
      static constexpr bool reusable = true;

      OneTable(ProductPlan const& plan, Side side) {
        shares_device_memory = true;
        add_offer(outputs_, this, "table", plan, side).offers_fixed_types = true;
      }

      std::unique_ptr<Claim> claim(ClaimLimits) override {
        return table ? std::make_unique<Only>(*std::exchange(table, nullptr), outputs_.front()) : nullptr;
      }

      Product const* table = nullptr;

     private:
      class Only final : public Claim {
       public:
        Only(Product const& table, detail::OutputPort const& output) : Claim(1), table_(&table), output_(&output) {}
        void fill(Index, SourceContext& ctx) const override { put(ctx, *output_, *table_, ctx.stream()); }

       private:
        Product const* table_;
        detail::OutputPort const* output_;
      };

      std::deque<detail::OutputPort> outputs_;
    };

    class OneResult final : public Writer {
     public:
      static constexpr bool reusable = true;

      explicit OneResult(std::vector<std::string> const& columns) : columns_(&columns) { shares_device_memory = true; }

      void format_batch(BatchContext& batch) const override {
        result.clear();
        for (auto const& name : *columns_) {
          auto const place = find_column(input_.type.columns, name);
          if (!place) throw Error("its input has no column '{}'", name);
          result.push_back(ProductReader().read(batch, input_, *place, nullptr));
        }
      }

      void commit(std::string_view) override {}

      mutable std::vector<AnyArray> result;

     private:
      std::vector<std::string> const* columns_;
      AnyInput input_{this, "input", std::nullopt, false};
    };

    class Call {
     public:
      Call(detail::Configuration configuration, Workspace workspace, std::string module,
           std::vector<std::string> columns, nb::object otherwise)
          : configuration_(std::move(configuration)),
            workspace_(std::move(workspace)),
            module_(std::move(module)),
            columns_(std::move(columns)),
            otherwise_(std::move(otherwise)) {}
      Call(Call const&) = delete;
      Call& operator=(Call const&) = delete;

      /// Takes the columns that are not None, and returns those of the module's product, each in memory of its own.
      nb::list run(nb::dict const& given) {
        auto const table = to_table(given);
        auto const found = std::ranges::find_if(idle_, [&](auto const& job) { return job->takes(table); });
        std::unique_ptr<Ready> ready;
        if (found != idle_.end()) {
          ready = std::move(*found);
          idle_.erase(found);
        }
        std::vector<AnyArray> made;
        {
          std::shared_ptr<void> const counted((++calls_in_flight, nullptr), [](void*) { --calls_in_flight; });
          GilRelease const unlocked;
          auto own = ready ? std::move(ready) : std::make_unique<Ready>(*this, table);
          own->source->table = &table;
          own->job->run({});
          made = std::move(own->sink->result);
          ready = std::move(own);
        }
        idle_.push_back(std::move(ready));
        nb::list results;
        for (auto const& column : made) {
          NewArray const own(column.layout.shape, *column.type, column.device());
          results.append(own.object);
          GilRelease const unlocked;
          column.copy_to({column.storage, current_stream(column.device()), own.cells,
                          Layout::contiguous(column.layout.shape), column.type});
        }
        return results;
      }

     private:
      /// For tables with the same columns, on the same device.
      struct Ready {
        Ready(Call const& call, Product const& table) : device(table.front().second.device()) {
          for (auto const& [name, cells] : table) plan.emplace_back(name, cells.type->name);
          source = std::make_shared<OneTable>(plan, device.capabilities().is_host ? Side::host : Side::device);
          sink = std::make_shared<OneResult>(call.columns_);
          auto configuration = call.configuration_;
          configuration.job.set("backend", std::string(name_of(device.backend())));
          configuration.job.set("devices", std::vector{device.index()});
          set_object(configuration.source, source);
          set_object(section_of(configuration, sink_name), sink);
          section_of(configuration, sink_name).set("input", call.module_);
          device_memory(device);
          job = std::make_unique<detail::WarmJob>(configuration, call.workspace_);
        }

        bool takes(Product const& table) const {
          return table.front().second.device() == device && std::ranges::equal(table, plan, [](auto& has, auto& had) {
                   return has.first == had.first && has.second.type->name == had.second;
                 });
        }

        Device device;
        ProductPlan plan;
        std::shared_ptr<OneTable> source;
        std::shared_ptr<OneResult> sink;
        std::unique_ptr<detail::WarmJob> job;
      };

      /// A single number is repeated.
      Product to_table(nb::dict const& given) const {
        Product table;
        table.reserve(given.size());
        std::optional<std::int64_t> rows;
        for (auto const& [name, value] : given) {
          if (value.is_none()) continue;
          auto const& cells = table.emplace_back(nb::cast<std::string>(name), to_array(name, value, otherwise_)).second;
          if (!rows && cells.layout.rank() > 0) rows = cells.layout.shape[0];
        }
        if (table.empty()) throw nb::type_error("there are no points");
        for (auto& [name, cells] : table) {
          if (cells.layout.rank() == 0) cells = cells.with(cells.axes().broadcast_to({rows.value_or(1)}));
        }
        return table;
      }

      detail::Configuration configuration_;
      Workspace workspace_;
      std::string module_;
      std::vector<std::string> columns_;
      nb::object otherwise_;
      std::vector<std::unique_ptr<Ready>> idle_;  ///< The GIL guards it.
    };
  }  // namespace

  void bind_calls(nb::module_& module) {
    nb::class_<Workspace>(module, "Workspace")
        .def(nb::init<>())
        .def("held_bytes", &Workspace::held_bytes, WithoutGil())
        .def("release_memory", &Workspace::release_memory, WithoutGil());
    nb::class_<Call>(module, "Call")
        .def(nb::init<detail::Configuration, Workspace, std::string, std::vector<std::string>, nb::object>())
        .def("run", &Call::run);
    module.def("has_calls_in_flight", [] { return calls_in_flight > 0; });
    // For a forked process, which has none of the threads and devices behind it: it is never destroyed.
    module.def("abandon", [](nb::handle object) { object.inc_ref(); });
  }
}  // namespace sluice::python
