#include "HeterogeneousCore/Framework/src/results/Journal.h"

#include <algorithm>
#include <cstdio>

#include "HeterogeneousCore/Framework/src/graph/ModuleErrors.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    constexpr std::size_t journal_buffer_bytes = std::size_t{64} << 10;

    struct CloseFile {
      void operator()(std::FILE* file) const { std::fclose(file); }
    };

    enum class Record : std::uint8_t { begin_run = 1, bytes, sum, end_run, figures };

    struct JobFigures {
      std::uint64_t events, events_skipped, restarts_for_memory, condition_uploads;
      WorkCounts counts;
      JitCounts jit;
      std::size_t peak_device_bytes, peak_pinned_bytes;
    };

    struct ModuleFigures {
      std::uint64_t events, rejected;
      double host_seconds, device_seconds;
      WorkCounts counts;
      std::size_t peak_device_bytes, peak_pinned_bytes;
      bool took_whole_batches;
      std::array<char, 127> why_per_event = {};
    };

    template <class Total, class Part>
    void add_work(Total& total, Part const& part) {
      total.counts += part.counts;
      total.peak_device_bytes = std::max(total.peak_device_bytes, part.peak_device_bytes);
      total.peak_pinned_bytes = std::max(total.peak_pinned_bytes, part.peak_pinned_bytes);
    }

    class Replay {
     public:
      Replay(fs::path const& path, Schedule const& schedule, Runs& runs, Report& total)
          : path_(path), file_(std::fopen(path.c_str(), "rbe")), schedule_(schedule), runs_(runs), total_(total) {
        if (!file_) {
          throw Error("{}: cannot open: {}; all ranks must see the same folder", path.string(), system_failure());
        }
        size_ = fs::file_size(path);
      }

      void run(bool is_fresh) {
        while (!interrupted()) {
          switch (take<Record>()) {
            case Record::begin_run:
              runs_.admit(take_event());
              runs_.enter_commit(event_);
              break;
            case Record::bytes:
              pass_bytes();
              break;
            case Record::sum:
              add_sum();
              break;
            case Record::end_run:
              runs_.enter_commit(take_event());
              break;
            case Record::figures:
              return add_figures(is_fresh);
            default:
              fail();
          }
        }
      }

     private:
      template <class T>
      T take() {
        T value{};
        if (std::fread(&value, sizeof value, 1, file_.get()) != 1) fail();
        return value;
      }

      std::size_t take_below(std::size_t limit) {
        auto const value = take<std::size_t>();
        if (value >= limit) fail();
        return value;
      }

      RunSpan const& take_event() {
        auto id = take<EventId>();
        id.place += total_.events;
        return event_ = {id, id};
      }

      std::string const& take_bytes() {
        bytes_.resize(take_below(size_));
        if (std::fread(bytes_.data(), 1, bytes_.size(), file_.get()) != bytes_.size()) fail();
        return bytes_;
      }

      void pass_bytes() {
        auto const& stage = schedule_.stages[take_below(schedule_.stages.size())];
        take_bytes();
        if (!stage.writer) fail();
        in_module(*stage.module, [&] { stage.writer->take(bytes_); });
      }

      void add_sum() {
        auto& sums = schedule_.accumulators[take_below(schedule_.accumulators.size())]->run_sums;
        auto& sum = sums[take_below(sums.size())];
        sum += take<WideWord>();
      }

      void add_figures(bool is_fresh) {
        auto const job = take<JobFigures>();
        total_.events += job.events;
        total_.events_skipped += job.events_skipped;
        for (auto& module : total_.modules) {
          auto const part = take<ModuleFigures>();
          module.events += part.events;
          module.rejected += part.rejected;
          module.took_whole_batches |= part.took_whole_batches;
          if (module.why_per_event.empty())
            module.why_per_event.assign(part.why_per_event.begin(), std::ranges::find(part.why_per_event, 0));
          for (auto kernels = take_below(size_); kernels > 0; --kernels) {
            auto const& name = take_bytes();
            auto const seconds = take<double>();
            if (is_fresh) module.kernel_seconds[name] += seconds;
          }
          if (!is_fresh) continue;
          module.host_seconds += part.host_seconds;
          module.device_seconds += part.device_seconds;
          add_work(module, part);
        }
        if (!is_fresh) {
          total_.events_resumed += job.events;
          return;
        }
        total_.restarts_for_memory += job.restarts_for_memory;
        total_.condition_uploads += job.condition_uploads;
        total_.jit.compiled += job.jit.compiled;
        total_.jit.cached += job.jit.cached;
        add_work(total_, job);
      }

      [[noreturn]] void fail() const {
        throw Error("{}: the part is damaged; delete it, and run the job again with --resume", path_.string());
      }

      fs::path const& path_;
      std::unique_ptr<std::FILE, CloseFile> file_;
      std::size_t size_ = 0;
      Schedule const& schedule_;
      Runs& runs_;
      Report& total_;
      RunSpan event_;
      std::string bytes_;
    };
  }  // namespace

  void Journal::begin_run(EventId const& first) {
    put(Record::begin_run);
    put(first);
  }

  void Journal::add(std::size_t stage, std::string_view bytes) {
    put(Record::bytes);
    put(std::array{stage, bytes.size()});
    put_bytes(bytes.data(), bytes.size());
  }

  void Journal::end_run(EventId const& last, Schedule const& schedule) {
    for (std::size_t place = 0; place < schedule.accumulators.size(); ++place) {
      auto const& sums = schedule.accumulators[place]->run_sums;
      for (std::size_t word = 0; word < sums.size(); ++word) {
        if (sums[word] == 0) continue;
        put(Record::sum);
        put(std::array{place, word});
        put(sums[word]);
      }
    }
    put(Record::end_run);
    put(last);
  }

  void Journal::stage(Report const& report, Publication& publication) {
    put(Record::figures);
    put(JobFigures{report.events, report.events_skipped, report.restarts_for_memory, report.condition_uploads,
                   report.counts, report.jit, report.peak_device_bytes, report.peak_pinned_bytes});
    for (auto const& module : report.modules) {
      ModuleFigures figures{
          module.events, module.rejected,          module.host_seconds,      module.device_seconds,
          module.counts, module.peak_device_bytes, module.peak_pinned_bytes, module.took_whole_batches};
      module.why_per_event.copy(figures.why_per_event.data(), figures.why_per_event.size());
      put(figures);
      put(module.kernel_seconds.size());
      for (auto const& [name, seconds] : module.kernel_seconds) {
        put(name.size());
        put_bytes(name.data(), name.size());
        put(seconds);
      }
    }
    file_.write(buffer_);
    file_.stage(publication);
  }

  void Journal::put_bytes(void const* data, std::size_t size) {
    std::string_view const bytes(static_cast<char const*>(data), size);
    if (buffer_.size() + size <= journal_buffer_bytes) {
      buffer_ += bytes;
      return;
    }
    file_.write(buffer_);
    buffer_.clear();
    file_.write(bytes);
  }

  void replay_journal(fs::path const& path, Schedule const& schedule, Runs& runs, Report& total, bool is_fresh) {
    Replay(path, schedule, runs, total).run(is_fresh);
  }
}  // namespace sluice::detail
