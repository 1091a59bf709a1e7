#include <arrow/c/abi.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <thread>

#include "HeterogeneousCore/Framework/interface/ChunkSource.h"
#include "HeterogeneousCore/Framework/interface/detail/Registry.h"
#include "HeterogeneousCore/Table/interface/NameIndex.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "python/src/Bindings.h"
#include "python/src/ConfigurationBindings.h"
#include "python/src/Feeder.h"
#include "python/src/PythonProducer.h"
#include "python/src/PythonSink.h"
#include "python/src/Reports.h"

namespace sluice::python {
  namespace {
    using namespace std::chrono_literals;

    Side side_of(bool on_host) { return on_host ? Side::host : Side::device; }

    /// One run of a job, on threads of its own.
    class Run {
     public:
      Run(detail::Configuration configuration, Workspace workspace)
          : configuration_(std::move(configuration)), workspace_(std::move(workspace)) {}
      Run(Run const&) = delete;
      Run& operator=(Run const&) = delete;

      ~Run() {
        GilRelease const unlocked;
        stop();
      }

      Feeder feed_events(
          std::vector<std::tuple<std::string, ProductPlan, bool, std::vector<std::string>>> const& products,
          bool may_change) {
        source_ = std::make_shared<PythonSource>(channel);
        for (auto const& [name, plan, on_host, long_numbers] : products)
          source_->add_output(name, plan, side_of(on_host), long_numbers);
        configuration_.source.settings.clear();
        set_object(configuration_.source, source_);
        return {channel, source_, may_change};
      }

      /// A `TableReader` leaves it the keys that say how to read a table.
      void feed_chunks(bool offers_all) {
        auto& section = configuration_.source;
        std::erase_if(section.settings, [](auto const& setting) {
          constexpr std::array<std::string_view, 5> kept{"columns", "events_span_files", "nulls", "rename",
                                                         "rows_are_events"};
          return std::ranges::count(kept, setting.first) == 0;
        });
        section.set("type", "ChunkReader");
        section.object.reset(detail::find_module_type("ChunkReader", "").make());
        chunks_ = &dynamic_cast<ChunkSource&>(*section.object);
        chunks_->offers_all = offers_all;
        chunks_->on_room = [woken = channel] { woken->wake_python(); };
        channel->ask_for_room([source = chunks_] { return source->wants_chunk(); });
      }

      void feed_chunk(nb::handle capsule, bool may_change, ChunkSource::Repeated repeated) {
        auto* const stream = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
        if (!stream) throw nb::python_error();
        GilRelease const unlocked;
        chunks_->feed(*stream, may_change, std::move(repeated));
      }

      void end_input(bool has_failed) {
        channel->end_input(has_failed);
        if (chunks_) chunks_->end_input();
      }

      void set_producer(std::string const& name, nb::handle function, std::vector<std::string> const& keys,
                        ProductPlan const& plan, bool on_host, bool is_columnar) {
        set_object(section_of(configuration_, name),
                   std::make_shared<PythonProducer>(keep_alive(function), keys, plan, side_of(on_host), is_columnar));
      }

      /// Each product comes with whether it is wanted on the host, and whether as whole columns.
      void set_results(std::vector<std::tuple<std::string, bool, bool>> const& products, ProductPlan const& columns,
                       bool by_chunk, bool wants_large_batches) {
        auto& section = section_of(configuration_, sink_name);
        std::vector<PythonSink::Wanted> wanted;
        for (auto const& [reference, on_host, as_columns] : products) {
          section.set(std::to_string(wanted.size()), reference);
          wanted.push_back({on_host ? std::optional(Side::host) : std::nullopt, as_columns});
        }
        sink_ = std::make_shared<PythonSink>(channel, wanted, by_chunk);
        sink_->wants_large_batches = wants_large_batches;
        if (!columns.empty()) {
          sink_->ask_for(columns);
          section.set("columns", "source");
        }
        set_object(section, sink_);
      }

      void start() {
        thread_ = std::thread([this] { work(); });
      }

      /// Events in flight are dropped, and no writer's output is put in place.
      void stop() {
        std::scoped_lock const lock(stopping_);
        if (!thread_.joinable()) return;
        channel->cancel();
        stop_flag_ = true;  // A source that waits for a pipe hears of nothing else.
        thread_.join();
      }

      /// Once it has results, or has ended.
      auto schema_of(std::size_t place) const { return describe_columns(sink_->type_of(place)); }
      Device device() const { return device_; }

      std::shared_ptr<Channel> const channel = std::make_shared<Channel>();
      detail::Report report;
      detail::Accumulated accumulated;
      detail::ExactSums sums;

     private:
      void work() noexcept {
        detail::StopScope const scope(&stop_flag_);
        detail::JobObserver observer;
        observer.on_start = [&](detail::Execution const& execution) {
          for (auto const device : execution.devices) device_memory(device);
          device_ = execution.devices.front();
          if (source_) source_->plan_gathering();
          channel->start(4 * static_cast<std::size_t>(std::max(execution.batch, execution.lanes)));
        };
        observer.on_progress = [&](detail::Progress const& progress) { channel->note_progress(progress); };
        observer.on_skip = [&](std::string const& failure) { channel->note_skipped(failure); };
        observer.on_last_event = [&] {
          if (sink_) sink_->flush();
          channel->wait_until_handled();
        };
        std::exception_ptr error;
        try {
          report = detail::WarmJob(configuration_, workspace_).run(observer, &accumulated, &sums);
          if (report.interrupted) throw Error("the job was interrupted");
        } catch (...) {
          error = std::current_exception();
        }
        channel->finish(error);
      }

      detail::Configuration configuration_;
      Workspace workspace_;
      std::shared_ptr<PythonSource> source_;
      ChunkSource* chunks_ = nullptr;
      std::shared_ptr<PythonSink> sink_;
      Device device_ = Device::host();
      detail::StopScope::Flag stop_flag_ = false;
      std::mutex stopping_;
      std::thread thread_;
    };

    /// (results or None, failures of skipped events, whether the job is over, whether it has room for more input, the
    /// events so far, and their share of all or None). It returns soon enough for Python to notice a signal.
    nb::tuple take_results(Run& run, bool feeds) {
      Channel::Delivery delivery;
      {
        GilRelease const unlocked;
        delivery = run.channel->take(50ms, feeds);
      }
      return nb::make_tuple(std::move(delivery.results), delivery.skipped, delivery.is_over, delivery.has_room,
                            delivery.progress.events, delivery.progress.fraction);
    }

    /// None for a product that was taken event by event.
    nb::object finish_join(Results const& results, std::size_t place) {
      auto const found = results.joins.find(place);
      if (found == results.joins.end()) return nb::none();
      std::optional<GilRelease> unlocked(std::in_place);
      auto const& joined = found->second->finish();
      unlocked.reset();
      return to_python(joined);
    }
  }  // namespace

  void bind_runs(nb::module_& module) {
    module.attr("cancelled") = Channel::cancelled;
    module.def("add_sums", &add_sums);
    module.def("table_of_sums", &table_of_sums);
    module.def("find_name", [](std::vector<std::string> const& names, std::string_view wanted) {
      return NameIndex(names).find(wanted, "the table");
    });

    nb::class_<Feeder>(module, "Feeder")
        .def("feed", &Feeder::feed, nb::arg(), nb::arg().none(), nb::arg().none())
        .def("feed_from", &Feeder::feed_from)
        .def_prop_ro("fed", &Feeder::fed);

    nb::class_<Results>(module, "Results")
        .def(nb::init<>())
        .def("input", &Results::input)
        .def("events", &Results::events)
        .def("pop", &Results::pop)
        .def("with_all", &Results::with_all)
        .def("identities", &Results::identities)
        .def("join", &finish_join)
        .def("clear", [](Results& results) { results = {}; });

    nb::class_<Run>(module, "Run")
        .def(nb::init<detail::Configuration, Workspace>())
        .def("feed_events", &Run::feed_events)
        .def("feed_chunks", &Run::feed_chunks)
        .def("feed_chunk", &Run::feed_chunk)
        .def("end_input", &Run::end_input)
        .def("set_producer", &Run::set_producer)
        .def("set_results", &Run::set_results)
        .def("start", &Run::start)
        .def("take", &take_results)
        .def("schema_of", &Run::schema_of)
        .def("device", &Run::device)
        .def("stop", &Run::stop, WithoutGil())
        .def("summary", [](Run const& run) { return to_python(run.report); })
        .def("sums", [](Run const& run) { return to_python(run.sums); })
        .def("accumulated", [](Run const& run) { return to_python(run.accumulated); });
  }
}  // namespace sluice::python
