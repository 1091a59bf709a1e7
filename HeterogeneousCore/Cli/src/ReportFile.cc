#include "HeterogeneousCore/Cli/src/ReportFile.h"

#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::cli {
  namespace {
    namespace fs = std::filesystem;

    /// Not from `getrusage`, whose figure starts at that of the parent process.
    std::uint64_t peak_resident_bytes() {
      std::ifstream status("/proc/self/status");
      std::uint64_t kibibytes = 0;
      for (std::string word; status >> word;) {
        if (word == "VmHWM:") status >> kibibytes;
      }
      return kibibytes * 1024;
    }

    fs::path resolved(std::string const& path) {
      std::error_code ignored;
      return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
    }
  }  // namespace

  double events_per_second(detail::Report const& report) { return static_cast<double>(report.events) / report.seconds; }

  void check_report_path(std::string const& path, detail::Configuration const& configuration,
                         std::string const& configuration_path) {
    if (path.empty() || fs::is_directory(path)) throw ConfigError("--report needs a file, not '{}'", path);
    auto const written = fs::exists(path) ? fs::path(path) : resolved(path).parent_path();
    if (access(written.c_str(), W_OK) != 0)
      throw ConfigError("cannot write the report '{}': {}", path, std::strerror(errno));
    if (fs::is_other(path)) return;
    auto own_files = configuration.inputs;
    own_files.push_back(configuration_path);
    if (configuration.output) own_files.push_back(*configuration.output);
    for (auto const& file : own_files) {
      if (resolved(file) == resolved(path))
        throw ConfigError("the report would replace '{}'; give it another name", file);
    }
  }

  void write_report(std::string const& path, detail::Report const& report) {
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
                                {"launches_recorded", report.counts.launches_recorded},
                                {"launches_issued", report.counts.launches_issued},
                                {"copies_recorded", report.counts.copies_recorded},
                                {"copies_issued", report.counts.copies_issued},
                                {"peak_device_bytes", report.peak_device_bytes},
                                {"peak_pinned_bytes", report.peak_pinned_bytes},
                                {"peak_host_bytes", peak_resident_bytes()}};
    for (auto const device : execution.devices) {
      json["devices"].push_back({{"index", device.index()}, {"description", device.description()}});
    }
    for (auto const& module : report.modules) json["modules"].push_back({{"name", module.name}, {"type", module.type}});
    std::ofstream file(path);
    file << json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
    file.close();
    if (!file) throw Error("cannot write the report '{}': {}", path, std::strerror(errno));
  }
}  // namespace sluice::cli
