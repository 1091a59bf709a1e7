#include "HeterogeneousCore/Framework/interface/detail/Verify.h"

#include <algorithm>

#include "HeterogeneousCore/Device/interface/Emulated.h"
#include "HeterogeneousCore/Framework/src/verify/Trial.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

namespace sluice::detail {
  namespace {
    using Kind = Finding::Kind;

    constexpr int watched_batch = 61;

    struct Run {
      Backend backend;
      bool is_per_event;
      std::optional<int> batch;
      Trial::Way way;
    };

    /// Each differs from those before it in one respect, to which it then lays a difference.
    std::vector<Run> runs_after_the_watched(std::uint64_t events) {
      // Small enough to part even a few events, and large enough for many to take little time.
      int const small_batch = events < 1000 ? 1 : 7;
      std::string const on_neighbours =
          "they depend on how often `produce` is called, or on the events beside this one";
      std::string const on_gpu = "a kernel uses something that a GPU computes otherwise";
      auto const gpu = gpu_backend();
      return {
          {Backend::cpu,
           true,
           watched_batch,
           {"on cpu, recorded per event", Kind::bits,
            "they depend on how the plugin was compiled, on a variable that was never set, or on an earlier event"}},
          {Backend::cpu, false, {}, {"on cpu, recorded once for each batch", Kind::state, on_neighbours}},
          {Backend::cpu, false, small_batch, {"on cpu, in small batches", Kind::state, on_neighbours}},
          {Backend::emulated,
           false,
           {},
           {"on emulated, with the elements shuffled", Kind::order,
            "they depend on the order in which elements run; place rows with a scan or `select`, and not with a "
            "counter"}},
          {gpu,
           false,
           {},
           {fmt::format("on {}, recorded once for each batch", name_of(gpu)), Kind::bits, on_gpu, true}},
          {gpu,
           true,
           watched_batch,
           {fmt::format("on {}, recorded per event", name_of(gpu)), Kind::bits, on_gpu, true}},
      };
    }

    Configuration for_run(Configuration configuration, Trial& trial, Backend backend, bool is_per_event,
                          std::optional<int> batch) {
      configuration.trial = &trial;
      auto& job = configuration.job;
      job.set("backend", name_of(backend));
      job.set("recording", is_per_event ? "per_event" : "auto");
      for (auto const* const key : {"debug", "memory", "memory_limit", "memory_log", "reserve_device_bytes"})
        job.settings.erase(key);
      if (backend != gpu_backend()) job.settings.erase("devices");
      if (!batch) return configuration;
      job.set("batch", *batch);
      // What the watcher keeps is three times the size of a batch, and should stay in the cache.
      job.set("batch_bytes", 1 << 17);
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

    auto watched = for_run(configuration, trial, Backend::emulated, true, watched_batch);
    // A kernel that is stopped fails its event, and other events may show other mistakes.
    watched.job.set("on_error", "skip");
    attempt(watched, "with watched kernels");
    result.events = trial.events();
    for (auto const& module : trial.modules_with_unwatched_kernels()) {
      result.notes.push_back(
          fmt::format("module '{}' launches kernels from a library that has no watched build", module));
    }

    for (auto& [backend, is_per_event, batch, way] : runs_after_the_watched(result.events)) {
      // Only `emulated` checks its indices, which a mistake may have made wild.
      if (trial.is_unsafe_unwatched || (!result.findings.empty() && backend != Backend::emulated)) continue;
      if (backend == gpu_backend() && (device_count(backend) == 0 || !why_unusable(Device(backend)).empty())) continue;
      if (backend == gpu_backend() && trial.lacks_device_code) {
        result.notes.push_back(
            fmt::format("the GPU was not used, since {} has not compiled all kernels", device_compiler_name()));
        break;
      }
      trial.compare_from_now(way);
      attempt(for_run(configuration, trial, backend, is_per_event, batch), way.name);
    }
    return result;
  }
}  // namespace sluice::detail
