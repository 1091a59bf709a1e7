#include "HeterogeneousCore/Cli/src/Summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "HeterogeneousCore/Cli/src/Findings.h"
#include "HeterogeneousCore/Cli/src/ReportFile.h"

namespace sluice::cli {
  namespace {
    constexpr std::uint64_t most_skips_named = 20;

    std::string in_units(std::size_t bytes) {
      if (bytes < 1 << 10) return fmt::format("{} B", bytes);
      if (bytes < 1 << 20) return fmt::format("{:.1f} KiB", static_cast<double>(bytes) / (1 << 10));
      return fmt::format("{:.1f} MiB", static_cast<double>(bytes) / (1 << 20));
    }

    std::string recording_of(detail::ModuleReport const& module) {
      auto const reason = module.recording_reason();
      return fmt::format("{}{}{}", module.recording(), reason.empty() ? "" : ": ", reason);
    }

    void print_modules(detail::Report const& report) {
      bool const on_cpu = report.execution.devices.front().capabilities().is_host;
      using Row = std::array<std::string, 8>;
      std::vector<Row> rows{{"module", "events", "rejected", "host s", "device s", "launches", "issued", "memory"}};
      for (auto const& module : report.modules) {
        rows.push_back({module.name, std::to_string(module.events), std::to_string(module.rejected),
                        fmt::format("{:.4f}", module.host_seconds),
                        on_cpu ? "-" : fmt::format("{:.4f}", module.device_seconds),
                        std::to_string(module.counts.launches_recorded), std::to_string(module.counts.launches_issued),
                        in_units(module.peak_device_bytes + module.peak_pinned_bytes)});
      }
      std::array<std::size_t, std::tuple_size_v<Row>> widths{};
      for (auto const& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
      }
      for (std::size_t place = 0; auto const& row : rows) {
        auto line = fmt::format("  {:<{}}", row[0], widths[0]);
        for (std::size_t i = 1; i < row.size(); ++i) line += fmt::format("  {:>{}}", row[i], widths[i]);
        fmt::print(stderr, "{}  {}\n", line, place == 0 ? "recorded" : recording_of(report.modules[place - 1]));
        ++place;
      }
      for (auto const& module : report.unneeded)
        fmt::print(stderr, "  {} did not run: nothing needs it\n", module.name);
    }

    void print_routes(detail::Report const& report) {
      for (auto const& module : report.modules) {
        for (auto const& [step, way, reason] : module.routes) {
          if (way == "host" && reason.empty()) continue;
          fmt::print(stderr, "sluice: {}: {}: {}{}\n", module.name, step, way,
                     reason.empty() ? "" : " (" + reason + ")");
        }
      }
    }
  }  // namespace

  void print_start(detail::Execution const& execution) {
    auto const device = execution.devices.front();
    std::string where = device.capabilities().runs_device_code ? fmt::format(" ({})", device.description()) : "";
    if (execution.is_too_small_for_gpu) {
      where = " (a GPU would not be faster)";
    } else if (execution.backend_was_automatic && device.capabilities().is_host) {
      where = fmt::format(" (no GPU: {})", detail::why_no_automatic_gpu());
    }
    fmt::print(stderr, "sluice: running on {}{} with {}{}\n", name_of(device.backend()), where,
               execution.devices.size() > 1 ? counted(execution.devices.size(), "device") + " and " : "",
               counted(execution.threads, "thread"));
  }

  void print_summary(detail::Report const& report) {
    print_modules(report);
    print_routes(report);
    if (report.memory != report.execution.memory) {
      fmt::print(stderr, "sluice: this device has no {} memory, so the nearest kind was used: {}\n",
                 report.execution.memory, report.memory);
    }
    if (report.restarts_for_memory > 0) {
      fmt::print(stderr,
                 "sluice: memory ran out {}, and batches were restarted; fewer lanes or a smaller batch avoid that\n",
                 counted(report.restarts_for_memory, "time"));
    }
    if (report.parts > 0) {
      fmt::print(stderr, "sluice: {} ran {} of {}\n", counted(report.ranks.size(), "rank"),
                 report.parts - report.parts_resumed, counted(report.parts, "part"));
    }
    fmt::print(stderr, "sluice: {} in {:.3f} s, {:.1f} events/s\n", counted(report.events, "event"), report.seconds,
               events_per_second(report));
  }

  void print_interruption(detail::Report const& report) {
    if (!report.parts_folder.empty()) {
      return fmt::print(stderr, "sluice: interrupted; --resume goes on from the parts in {}\n", report.parts_folder);
    }
    fmt::print(stderr, "sluice: interrupted after {}\n", counted(report.events, "event"));
    for (auto const& [name, events] : report.partial_outputs) {
      fmt::print(stderr, "sluice: kept {}, which holds {}\n", name, counted(events, "event"));
    }
  }

  void SkipLog::add(std::string const& failure) {
    if (++count_ <= most_skips_named) fmt::print(stderr, "sluice: skipped: {}\n", failure);
  }

  void print_skipped(detail::Report const& report) {
    auto const count = report.events_skipped;
    if (count == 0) return;
    bool const names_the_first = count > most_skips_named && report.parts == 0;
    fmt::print(stderr, "sluice: {} of {} failed and {} skipped{}\n", count, counted(report.events, "event"),
               count == 1 ? "was" : "were",
               names_the_first ? fmt::format("; the first {} are named above", most_skips_named) : "");
  }
}  // namespace sluice::cli
