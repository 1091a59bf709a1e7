#include "HeterogeneousCore/Cli/src/TraceFile.h"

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

  TraceFile::TraceFile(std::string const& path, detail::Execution const& execution)
      : file_(std::filesystem::absolute(path)), buffer_(R"({"displayTimeUnit":"ns","traceEvents":[)") {
    write(naming("process_name", host_process, 0, "host"));
    for (std::size_t place = 0; place < execution.devices.size(); ++place) {
      auto const device = execution.devices[place];
      if (device.capabilities().is_host) continue;
      write(naming("process_name", host_process + 1 + place, 0,
                   fmt::format("{} device {}", name_of(device.backend()), device.index())));
    }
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

  void TraceFile::stage(Publication& publication) {
    buffer_ += "\n]}\n";
    flush();
    is_sound_ = false;
    file_.stage(publication);
  }

  TraceFile::~TraceFile() {
    try {
      Publication publication;
      if (is_sound_) stage(publication);
      publication.commit();
    } catch (std::exception const&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  void TraceFile::write(std::string const& event) {
    constexpr std::size_t buffer_bytes = std::size_t{64} << 10;
    buffer_.append(std::exchange(separator_, ",\n")).append(event);
    if (buffer_.size() >= buffer_bytes) flush();
  }

  void TraceFile::flush() {
    is_sound_ = false;
    file_.write(buffer_);
    is_sound_ = true;
    buffer_.clear();
  }
}  // namespace sluice::cli
