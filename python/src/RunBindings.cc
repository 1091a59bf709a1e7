#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <thread>

#include "HeterogeneousCore/Framework/interface/Job.h"
#include "HeterogeneousCore/Framework/interface/detail/Registry.h"
#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "python/src/Bindings.h"
#include "python/src/PythonModules.h"

namespace sluice::python {
  namespace {
    using namespace std::chrono_literals;
    using detail::Configuration;
    using detail::Section;

    constexpr char const* origin = "Python";
    constexpr char const* sink_name = "<results>";

    Side side_of(bool on_host) { return on_host ? Side::host : Side::device; }

    detail::Setting to_setting(nb::handle value) {
      if (nb::isinstance<nb::bool_>(value)) return detail::make_setting(nb::cast<bool>(value), origin);
      if (nb::isinstance<nb::str>(value)) return detail::make_setting(nb::cast<std::string>(value), origin);
      if (std::int64_t whole = 0; nb::isinstance<nb::int_>(value) && nb::try_cast(value, whole))
        return detail::make_setting(whole, origin);
      if (nb::isinstance<nb::dict>(value)) {
        detail::Setting::Table table;
        for (auto const [key, item] : nb::borrow<nb::dict>(value)) {
          table.keys.push_back(nb::cast<std::string>(key));
          table.values.push_back(to_setting(item));
        }
        return {std::move(table), std::nullopt, origin};
      }
      if (!nb::isinstance<nb::list>(value)) return detail::make_setting(nb::cast<double>(value), origin);
      std::vector<detail::Setting> items;
      for (auto const item : value) items.push_back(to_setting(item));
      return {std::move(items), std::nullopt, origin};
    }

    Section& section_of(Configuration& configuration, std::optional<std::string> const& name) {
      if (!name) return configuration.job;
      if (*name == "source") return configuration.source;
      auto& modules = configuration.modules;
      auto const found = std::ranges::find(modules, *name, &Section::name);
      return found != modules.end() ? *found : modules.emplace_back(Section{*name, origin, {}});
    }

    std::optional<std::string> text_of(Section const& section, std::string const& key) {
      auto const found = section.settings.find(key);
      auto const* const text =
          found == section.settings.end() ? nullptr : std::get_if<std::string>(&found->second.value);
      return text ? std::optional(*text) : std::nullopt;
    }

    template <class Type>
    void set_object(Section& section, std::shared_ptr<Type> object) {
      section.set("type", "Python");
      section.object = detail::note_run_hooks(std::move(object));
    }

    /// (kind, its products with whether Python can read each, whether it writes to standard output unless told a path)
    auto describe_type(Configuration const& configuration, std::string const& name, std::string const& type) {
      detail::load_plugins_of(configuration);
      std::unique_ptr<Module> const module(detail::find_module_type(type, fmt::format("module '{}': ", name)).make());
      std::vector<std::pair<std::string, bool>> products;
      for (auto const* const output : module->outputs)
        products.emplace_back(output->name, python_can_read(output->type));
      bool const prints = std::ranges::any_of(module->parameters, [](auto const* parameter) {
        return parameter->key == "path" && parameter->texts() == std::vector<std::string>{"-"};
      });
      return std::tuple(detail::kind_of(*module), products, prints);
    }

    /// One run of a job, on threads of its own.
    class Run {
     public:
      explicit Run(Configuration configuration) : configuration_(std::move(configuration)) {}
      Run(Run const&) = delete;
      Run& operator=(Run const&) = delete;

      ~Run() {
        GilRelease const unlocked;
        stop();
      }

      void set_source(std::vector<std::tuple<std::string, ProductPlan, bool>> const& products) {
        auto const source = std::make_shared<PythonSource>(channel);
        for (auto const& [name, plan, on_host] : products) source->add_output(name, plan, side_of(on_host));
        configuration_.source.settings.clear();
        set_object(configuration_.source, source);
      }

      void set_producer(std::string const& name, nb::handle function, std::vector<std::string> const& keys,
                        ProductPlan const& plan, bool on_host) {
        set_object(section_of(configuration_, name),
                   std::make_shared<PythonProducer>(keep_alive(function), keys, plan, side_of(on_host)));
      }

      /// Each product comes with whether it is wanted on the host.
      void set_results(std::vector<std::pair<std::string, bool>> const& products, ProductPlan const& columns) {
        auto& section = section_of(configuration_, sink_name);
        std::vector<std::optional<Side>> sides;
        for (auto const& [reference, on_host] : products) {
          section.set(std::to_string(sides.size()), reference);
          sides.push_back(on_host ? std::optional(Side::host) : std::nullopt);
        }
        auto const sink = std::make_shared<PythonSink>(channel, sides);
        if (!columns.empty()) {
          sink->ask_for(columns);
          section.set("columns", "source");
        }
        set_object(section, sink);
      }

      void start() {
        thread_ = std::thread([this] { work([this] { channel->wait_until_handled(); }); });
      }

      /// On this thread, which saves starting one. For one event, that has been fed.
      void run_here() { work({}); }

      /// Events in flight are dropped, and no writer's output is put in place.
      void stop() {
        std::scoped_lock const lock(stopping_);
        if (!thread_.joinable()) return;
        channel->cancel();
        stop_flag_ = true;  // A source that waits for a pipe hears of nothing else.
        thread_.join();
      }

      std::shared_ptr<Channel> const channel = std::make_shared<Channel>();
      detail::Report report;

     private:
      void work(std::function<void()> before_closing) noexcept {
        detail::StopScope const scope(&stop_flag_);
        detail::JobObserver observer;
        observer.on_start = [&](detail::Execution const& execution) {
          for (auto const device : execution.devices) device_memory(device);
          channel->start(4 * static_cast<std::size_t>(std::max(execution.batch, execution.lanes)));
        };
        observer.on_progress = [&](detail::Progress const& progress) { channel->note_done(progress.events); };
        observer.on_skip = [&](std::string const& failure) { channel->note_skipped(failure); };
        observer.on_last_event = std::move(before_closing);
        std::exception_ptr error;
        try {
          report = detail::run_job(configuration_, observer);
          if (report.interrupted) throw Error("the job was interrupted");
        } catch (...) {
          error = std::current_exception();
        }
        channel->finish(error);
      }

      Configuration configuration_;
      detail::StopScope::Flag stop_flag_ = false;
      std::mutex stopping_;
      std::thread thread_;
    };

    void feed(Run& run, std::vector<Product> products, std::optional<std::uint64_t> number,
              std::optional<std::uint64_t> run_number) {
      std::size_t bytes = 0;
      for (auto const& product : products) {
        for (auto const& entry : product) bytes += entry.second.layout.size() * entry.second.type->bytes;
      }
      run.channel->feed({std::move(products), number, run_number, bytes});
    }

    /// (events, failures of skipped ones, whether the job is over, whether it has room for an event). It returns soon
    /// enough for Python to notice a signal.
    nb::tuple take_results(Run& run, bool feeds) {
      Channel::Delivery delivery;
      {
        GilRelease const unlocked;
        delivery = run.channel->take(50ms, feeds);
      }
      return nb::make_tuple(to_python(delivery.results), delivery.skipped, delivery.is_over, run.channel->has_room());
    }

    nb::dict summary(Run const& run) {
      auto const& report = run.report;
      nb::dict made;
      made["backend"] = name_of(report.execution.devices.at(0).backend());
      made["events"] = report.events;
      made["events_skipped"] = report.events_skipped;
      made["seconds"] = report.seconds;
      made["launches_recorded"] = report.counts.launches_recorded;
      made["launches_issued"] = report.counts.launches_issued;
      made["launches_replayed"] = report.counts.launches_replayed;
      made["copies_recorded"] = report.counts.copies_recorded;
      made["copies_issued"] = report.counts.copies_issued;
      made["peak_device_bytes"] = report.peak_device_bytes;
      nb::dict jit;
      jit["compiled"] = report.jit.compiled;
      jit["cached"] = report.jit.cached;
      made["jit"] = jit;
      return made;
    }
  }  // namespace

  void bind_runs(nb::module_& module) {
    module.attr("cancelled") = Channel::cancelled;
    using Self = Configuration&;
    nb::class_<Configuration>(module, "Configuration")
        .def("__init__", [](Configuration* self) { new (self) Configuration(Configuration::from_text("", origin)); })
        .def_static("from_file", &Configuration::from_file)
        .def("copy", [](Self self) { return Configuration(self); })
        .def("modules",
             [](Self self) {
               std::vector<std::string> names{"source"};
               for (auto const& section : self.modules) names.push_back(section.name);
               return names;
             })
        .def("has_module",
             [](Self self, std::string const& name) {
               return name == "source" || std::ranges::count(self.modules, name, &Section::name) > 0;
             })
        .def(
            "text",
            [](Self self, std::optional<std::string> const& name, std::string const& key) {
              return text_of(section_of(self, name), key);
            },
            nb::arg().none(), nb::arg())
        .def(
            "has",
            [](Self self, std::optional<std::string> const& name, std::string const& key) {
              return section_of(self, name).settings.contains(key);
            },
            nb::arg().none(), nb::arg())
        .def(
            "set",
            [](Self self, std::optional<std::string> const& name, std::string const& key, nb::handle value) {
              section_of(self, name).settings.insert_or_assign(key, to_setting(value));
            },
            nb::arg().none(), nb::arg(), nb::arg())
        .def("remove",
             [](Self self, std::string const& name) {
               if (name == "source") self.source.settings.clear();
               std::erase_if(self.modules, [&](Section const& section) { return section.name == name; });
             })
        .def("describe", &describe_type);

    nb::class_<Run>(module, "Run")
        .def(nb::init<Configuration>())
        .def("set_source", &Run::set_source)
        .def("set_producer", &Run::set_producer)
        .def("set_results", &Run::set_results)
        .def("start", &Run::start)
        .def("run_here", &Run::run_here, WithoutGil())
        .def("feed", &feed, nb::arg(), nb::arg().none(), nb::arg().none())
        .def("end_input", [](Run& run, bool has_failed) { run.channel->end_input(has_failed); })
        .def("take", &take_results)
        .def("stop", &Run::stop, WithoutGil())
        // For a forked process, which has none of its threads: it is never stopped or destroyed.
        .def("abandon", [](nb::handle run) { run.inc_ref(); })
        .def("summary", &summary);
  }
}  // namespace sluice::python
