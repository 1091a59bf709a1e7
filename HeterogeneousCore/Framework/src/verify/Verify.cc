#include "HeterogeneousCore/Framework/interface/detail/Verify.h"

#include <algorithm>

#include "HeterogeneousCore/Device/interface/Emulated.h"
#include "HeterogeneousCore/Framework/src/verify/Trial.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

namespace sluice::detail {
  namespace {
    using Kind = Finding::Kind;

    struct Run {
      Backend backend;
      bool is_per_event;
      std::optional<int> batch;
      Trial::Way way;
    };

    /// Each differs from those before it in one respect, to which it then lays a difference.
    std::vector<Run> runs_after_the_watched() {
      constexpr int odd_batch = 61;
      std::string const on_gpu = "a kernel uses something that a GPU computes otherwise";
      return {
          {Backend::cpu,
           true,
           odd_batch,
           {"on cpu, recorded per event", Kind::bits,
            "they depend on how the plugin was compiled, on a variable that was never set, or on an earlier event"}},
          {Backend::cpu,
           false,
           {},
           {"on cpu, recorded once for each batch", Kind::state,
            "they depend on how often `produce` is called, or on the events beside this one"}},
          {Backend::emulated,
           false,
           {},
           {"on emulated, with the elements shuffled", Kind::order,
            "they depend on the order in which elements run; place rows with a scan or `select`, and not with a "
            "counter"}},
          {Backend::cuda, false, {}, {"on cuda, recorded once for each batch", Kind::bits, on_gpu, true}},
          {Backend::cuda, true, odd_batch, {"on cuda, recorded per event", Kind::bits, on_gpu, true}},
      };
    }

    Configuration for_run(Configuration configuration, Trial& trial, Backend backend, bool is_per_event) {
      configuration.trial = &trial;
      auto& job = configuration.job;
      job.set("backend", name_of(backend));
      job.set("recording", is_per_event ? "per_event" : "auto");
      for (auto const* const key : {"debug", "memory", "memory_limit", "memory_log", "reserve_device_bytes"})
        job.settings.erase(key);
      if (backend != Backend::cuda) job.settings.erase("devices");
      return configuration;
    }
  }  // namespace

  Verification verify(Configuration const& configuration, std::function<void(Configuration const&)> const& run) {
    Trial trial;
    Verification result;
    auto const attempt = [&](Configuration const& one, std::string const& way) {
      try {
        run(one);
      } catch (ConfigError const&) {
        throw;
      } catch (Error const& error) {
        if (trial.findings().empty()) throw Error("{}: {}", way, error.what());
        // A kernel's fault stays with its device.
        emulated::configure({});
      }
      if (interrupted()) throw Error("the verification was interrupted");
      result.ways.push_back(way);
      result.findings = trial.findings();
    };

    auto watched = for_run(configuration, trial, Backend::emulated, true);
    // A kernel that is stopped fails its event, and other events may show other mistakes.
    watched.job.set("on_error", "skip");
    // What the watcher keeps is three times the size of a batch, and should stay in the cache.
    watched.job.set("batch_bytes", 1 << 17);
    attempt(watched, "with watched kernels");
    result.events = trial.events();
    for (auto const& module : trial.modules_with_unwatched_kernels()) {
      result.notes.push_back(
          fmt::format("module '{}' launches kernels from a library that has no watched build", module));
    }

    for (auto& [backend, is_per_event, batch, way] : runs_after_the_watched()) {
      // Only `emulated` checks its indices, which a mistake may have made wild.
      if (trial.is_unsafe_unwatched || (!result.findings.empty() && backend != Backend::emulated)) continue;
      if (backend == Backend::cuda && (device_count(backend) == 0 || !why_unusable(Device(backend)).empty())) continue;
      if (backend == Backend::cuda && trial.lacks_device_code) {
        result.notes.emplace_back("the GPU was not used, since nvcc has not compiled all kernels");
        break;
      }
      auto one = for_run(configuration, trial, backend, is_per_event);
      if (batch) one.job.set("batch", *batch);
      trial.compare_from_now(way);
      attempt(one, way.name);
    }
    return result;
  }
}  // namespace sluice::detail
