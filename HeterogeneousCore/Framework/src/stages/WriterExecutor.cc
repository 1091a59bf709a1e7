#include <map>
#include <mutex>

#include "HeterogeneousCore/Device/interface/detail/NvtxRange.h"
#include "HeterogeneousCore/Framework/src/stages/Executor.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::detail {
  namespace {
    /// Has a writer turn the batch into bytes, which are held until the batch commits.
    class WriterExecutor final : public Executor {
     public:
      WriterExecutor(LaneContext& lane, Stage const& stage, Writer const& writer)
          : Executor(lane, stage), writer_(writer) {}

     private:
      Task execute() override {
        lane_.formatters.clear();
        auto const before = commands();
        for (auto const& slice : batch_.results.attempt()) {
          if (slice.first >= batch_.status.end()) break;
          NvtxRange const range(stage_.module->name.c_str());
          BatchContext context(lane_, slice.first, slice.end);
          call_for_batch(stage_, [&] { writer_.format_batch(context); });
          // Bytes for many events cannot be taken back for one.
          if (!batch_.results.own_bytes(batch_.stage(), slice.first).empty()) batch_.note_results();
        }
        lane_.profile.note_recording(lane_.formatters.empty() ? nullptr : "it formats its events one by one");
        bool const reads_device = std::ranges::count(writer_.inputs, Side::device, &InputPort::side) > 0;
        if (!lane_.formatters.empty() && (reads_device || commands() != before)) co_await lane_.waits.device();
        format_in_parts();
        batch_.note_results();
      }

      std::uint64_t commands() const {
        return batch_.recorder.counts().launches_recorded + batch_.recorder.counts().copies_recorded;
      }

      struct Part {
        LaneContext::Formatter const* formatter;
        Index first;
        Index end;
        std::string* bytes;
      };

      // A device's batch is large, and a short job has few, so one thread for each would leave the others idle.
      std::vector<Part> cut_into_parts() {
        constexpr Index fewest_events_in_part = 16;
        std::vector<Part> parts;
        for (auto const& formatter : lane_.formatters) {
          if (!parts.empty() && parts.back().formatter->first == formatter.first) {
            throw Error("module '{}' calls `format_each` twice for one batch", stage_.module->name);
          }
          std::int64_t const events = formatter.end - formatter.first;
          auto const count = std::clamp<std::int64_t>(events / fewest_events_in_part, 1, thread_count());
          auto& written = batch_.results.slice_of(formatter.first).written[batch_.stage()];
          if (std::ssize(written) < count) written.resize(count);
          auto const border = [&](std::int64_t part) {
            return formatter.first + static_cast<Index>(events * part / count);
          };
          for (std::int64_t part = 0; part < count; ++part)
            parts.push_back({&formatter, border(part), border(part + 1), &written[part]});
        }
        return parts;
      }

      void format_in_parts() {
        if (lane_.formatters.empty()) return;
        NvtxRange const range(stage_.module->name.c_str());
        auto const parts = cut_into_parts();
        lane_.contexts.at(batch_.size() - 1);  // Makes them all, before threads share them.
        std::mutex failing;
        std::map<Index, std::string> failures;
        parallel_for_each(parts.size(), [&](std::size_t place) {
          auto const& part = parts[place];
          // A local, since neighbouring strings share a cache line.
          auto bytes = std::move(*part.bytes);
          batch_.status.for_each(batch_.stage(), part.first, part.end, [&](Index event) {
            auto const before = bytes.size();
            try {
              part.formatter->format(lane_.contexts.at(event), bytes);
            } catch (...) {
              bytes.resize(before);
              std::scoped_lock const lock(failing);
              failures[event] = current_exception_text();
            }
          });
          *part.bytes = std::move(bytes);
        });
        lane_.formatters.clear();
        for (auto const& [event, cause] : failures) batch_.fail(event, cause);
      }

      Writer const& writer_;
    };

    [[maybe_unused]] bool const runs_writers = register_executor<Writer, WriterExecutor>();
  }  // namespace
}  // namespace sluice::detail
