#include "HeterogeneousCore/Cli/src/TraceFile.h"

#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::cli {
  namespace {
    constexpr std::size_t host_process = 1;

    std::string text_of(nlohmann::ordered_json const& json) {
      return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }

    std::string naming(char const* what, std::size_t process, std::size_t thread, std::string const& name) {
      return text_of({{"name", what}, {"ph", "M"}, {"pid", process}, {"tid", thread}, {"args", {{"name", name}}}});
    }

    double microseconds(std::int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1000; }
  }  // namespace

  TraceFile::TraceFile(std::string path, detail::Execution const& execution) : path_(std::move(path)), file_(path_) {
    check();
    file_ << R"({"displayTimeUnit":"ns","traceEvents":[)";
    write(naming("process_name", host_process, 0, "host"));
    for (std::size_t place = 0; place < execution.devices.size(); ++place) {
      auto const device = execution.devices[place];
      if (device.backend() == Backend::cpu) continue;
      write(naming("process_name", host_process + 1 + place, 0,
                   fmt::format("{} device {}", name_of(device.backend()), device.index())));
    }
  }

  TraceFile::~TraceFile() {
    if (file_.is_open()) file_ << "\n]}\n";
  }

  void TraceFile::add(std::vector<detail::TraceSpan> const& spans) {
    constexpr std::size_t tracks_per_process = 100000;
    for (auto const& span : spans) {
      auto const process = span.device ? host_process + 1 + *span.device : host_process;
      // Viewers take a thread's number to be unique across processes.
      auto const thread = process * tracks_per_process + span.track;
      if (named_tracks_.emplace(process, span.track).second) {
        write(
            naming("thread_name", process, thread, fmt::format("{} {}", span.device ? "lane" : "thread", span.track)));
      }
      write(text_of({{"name", span.name},
                     {"cat", span.category},
                     {"ph", "X"},
                     {"pid", process},
                     {"tid", thread},
                     {"ts", microseconds(span.begin)},
                     {"dur", microseconds(span.end - span.begin)},
                     {"args", {{"first_place", span.first_place}, {"events", span.events}}}}));
    }
  }

  void TraceFile::close() {
    file_ << "\n]}\n";
    file_.close();
    check();
  }

  void TraceFile::write(std::string const& event) { file_ << std::exchange(separator_, ",\n") << event; }

  void TraceFile::check() const {
    if (!file_) throw Error("cannot write the trace '{}': {}", path_, std::strerror(errno));
  }
}  // namespace sluice::cli
