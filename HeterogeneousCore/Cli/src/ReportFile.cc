#include "HeterogeneousCore/Cli/src/ReportFile.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Utilities/interface/OutputFile.h"

namespace sluice::cli {
  namespace {
    /// Not from `getrusage`, whose figure starts at that of the parent process.
    std::uint64_t peak_resident_bytes() {
      std::ifstream status("/proc/self/status");
      std::uint64_t kibibytes = 0;
      for (std::string word; status >> word;) {
        if (word == "VmHWM:") status >> kibibytes;
      }
      return kibibytes * 1024;
    }

    nlohmann::ordered_json to_json(WorkCounts const& counts) {
      return {{"launches_recorded", counts.launches_recorded},
              {"launches_issued", counts.launches_issued},
              {"launches_replayed", counts.launches_replayed},
              {"copies_recorded", counts.copies_recorded},
              {"copies_issued", counts.copies_issued}};
    }

    nlohmann::ordered_json to_json(detail::ModuleReport const& module) {
      nlohmann::ordered_json json{{"name", module.name},
                                  {"type", module.type},
                                  {"events", module.events},
                                  {"rejected", module.rejected},
                                  {"recording", module.recording()},
                                  {"recording_reason", module.recording_reason()},
                                  {"host_seconds", module.host_seconds},
                                  {"device_seconds", module.device_seconds},
                                  {"peak_device_bytes", module.peak_device_bytes},
                                  {"peak_pinned_bytes", module.peak_pinned_bytes}};
      json.update(to_json(module.counts));
      json["kernel_seconds"] = module.kernel_seconds;
      for (auto const& [step, way, reason] : module.routes) json["routes"][step] = {{"way", way}, {"reason", reason}};
      return json;
    }
  }  // namespace

  double events_per_second(detail::Report const& report) {
    return static_cast<double>(report.events - report.events_resumed) / report.seconds;
  }

  void stage_report(std::string const& path, detail::Report const& report, Publication& publication) {
    auto const& execution = report.execution;
    nlohmann::ordered_json json{{"events", report.events},
                                {"seconds", report.seconds},
                                {"events_per_second", events_per_second(report)},
                                {"warm_events_per_second", report.warm_events_per_second},
                                {"backend", name_of(execution.devices.front().backend())},
                                {"devices", nlohmann::ordered_json::array()},
                                {"threads", execution.threads},
                                {"lanes", execution.lanes},
                                {"batch", execution.batch},
                                {"memory", report.memory},
                                {"memory_requested", execution.memory},
                                {"events_skipped", report.events_skipped},
                                {"restarts_for_memory", report.restarts_for_memory},
                                {"condition_uploads", report.condition_uploads},
                                {"peak_device_bytes", report.peak_device_bytes},
                                {"peak_pinned_bytes", report.peak_pinned_bytes},
                                {"peak_host_bytes", peak_resident_bytes()}};
    json.update(to_json(report.counts));
    json["jit"] = {{"compiled", report.jit.compiled}, {"cached", report.jit.cached}};
    if (report.parts > 0) {
      json.erase("warm_events_per_second");
      json.update({{"parts", report.parts},
                   {"parts_resumed", report.parts_resumed},
                   {"events_resumed", report.events_resumed}});
    }
    for (auto const& [host, cpus, devices, threads, events] : report.ranks) {
      json["ranks"].push_back(
          {{"host", host}, {"cpus", cpus}, {"devices", devices}, {"threads", threads}, {"events", events}});
    }
    for (std::size_t place = 0; place < execution.devices.size(); ++place) {
      auto const device = execution.devices[place];
      json["devices"].push_back({{"index", device.index()},
                                 {"description", device.description()},
                                 {"events", report.events_by_device[place]}});
    }
    for (auto const& module : report.modules) json["modules"].push_back(to_json(module));
    OutputFile file(std::filesystem::absolute(path));
    file.write(json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
    file.stage(publication);
  }
}  // namespace sluice::cli
