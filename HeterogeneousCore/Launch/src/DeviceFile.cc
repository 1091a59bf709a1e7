#include "HeterogeneousCore/Launch/interface/DeviceFile.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>

#include "HeterogeneousCore/Device/interface/Context.h"
#include "HeterogeneousCore/Device/interface/NvidiaLibrary.h"
#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Launch/src/CuFile.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice {
  namespace {
    using detail::Direction;
    using detail::FileRun;
    using Runs = std::span<FileRun const>;

    constexpr std::size_t bytes_per_task = std::size_t{1} << 20;
    // One wave is on the link while the threads work on the other.
    constexpr std::size_t bytes_per_wave = std::size_t{16} << 20;

    /// Empty if cuFile is to be tried.
    std::string why_not_cufile(Backend backend) {
      auto const* const chosen = std::getenv("SLUICE_CUFILE");
      std::string_view const choice = chosen && *chosen ? chosen : "auto";
      if (choice != "auto" && choice != "on" && choice != "off")
        throw ConfigError("SLUICE_CUFILE is '{}'; it must be auto, on or off", choice);
      if (!NvidiaLibrary::serves(backend)) return "cuFile needs a GPU";
      if (choice == "off") return "SLUICE_CUFILE is off";
      // Without its driver cuFile too goes through the host, and passes the page cache by.
      std::error_code ignored;
      if (choice == "on" || std::filesystem::exists("/proc/driver/nvidia-fs", ignored)) return {};
      return "the driver nvidia-fs is not loaded";
    }

    template <class Move>
    void on_all_threads(Runs runs, Move move) {
      auto const tasks = in_groups(runs, bytes_per_task);
      parallel_for_each(tasks.size(), [&](std::size_t task) { std::ranges::for_each(tasks[task], move); });
    }

    class Waves {
     public:
      Waves(detail::Recorder& recorder, Runs runs) : runs_(in_groups(runs, bytes_per_wave)) {
        for (std::size_t wave = 0; wave < std::min(count(), ready_.size()); ++wave) {
          memory_.emplace_back(total_bytes(runs_[wave]), recorder.shared_memory(MemoryKind::pinned), recorder.stream());
        }
      }

      std::size_t count() const { return runs_.size(); }
      Runs on_device(std::size_t wave) const { return runs_[wave]; }
      std::vector<FileRun> on_host(std::size_t wave) const { return packed_at(memory_[wave % 2].data(), runs_[wave]); }
      ReadyEvent& copied(std::size_t wave) { return ready_[wave % 2]; }

     private:
      std::vector<std::vector<FileRun>> runs_;
      std::vector<PinnedBuffer<std::byte>> memory_;
      std::array<ReadyEvent, 2> ready_;
    };

    void copy(detail::Recorder& recorder, Runs to, Runs from) {
      for (std::size_t i = 0; i < to.size(); ++i) recorder.copy(to[i].memory, from[i].memory, to[i].bytes);
    }
  }  // namespace

  std::string_view name_of(FileRoute route) {
    return std::array{"host", "pinned", "cufile", "direct"}.at(static_cast<std::size_t>(route));
  }

  class DeviceFile::State {
   public:
    State(Backend backend, std::filesystem::path const& path, bool is_writable)
        : backend_(backend),
          name_(path.string()),
          is_writable_(is_writable),
          file_(::open(path.c_str(), (is_writable ? O_RDWR | O_CREAT : O_RDONLY) | O_CLOEXEC | O_NONBLOCK, 0666)) {
      struct stat status{};
      if (!file_.is_open() || ::fstat(file_.number(), &status) != 0)
        throw Error("cannot open '{}': {}", name_, system_failure());
      if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode)) throw Error("'{}' is not a regular file", name_);
      if (capabilities_of(backend).is_host) return;
      traffic_ = {FileRoute::pinned, why_not_cufile(backend)};
      if (!traffic_.reason.empty()) return;
      try {
        cufile_ = std::make_shared<detail::CuFile>(backend, path, is_writable);
        traffic_ = cufile_->is_direct() ? FileTraffic{FileRoute::direct, ""}
                                        : FileTraffic{FileRoute::cufile, "its compatibility mode is allowed"};
      } catch (detail::Unavailable const& error) {
        traffic_.reason = error.what();
      }
    }

    void move(Direction direction, detail::Recorder& recorder, std::span<FileRange const> ranges) {
      auto const runs = runs_of(direction, recorder.stream().device(), ranges);
      if (runs.empty()) return;
      if (capabilities_of(backend_).is_host) {
        on_host(direction, runs);
      } else if (!through_cufile(direction, recorder, runs)) {
        direction == Direction::read ? read_through_pinned(recorder, runs) : write_through_pinned(recorder, runs);
      }
      std::scoped_lock const lock(mutex_);
      traffic_.bytes += total_bytes(runs);
    }

    FileTraffic traffic() const {
      std::scoped_lock const lock(mutex_);
      auto traffic = traffic_;
      traffic.calls = calls_;
      return traffic;
    }

   private:
    std::vector<FileRun> runs_of(Direction direction, Device device, std::span<FileRange const> ranges) const {
      if (device.backend() != backend_)
        throw Error("'{}' is open for {}, not for {}", name_, name_of(backend_), name_of(device.backend()));
      if (direction == Direction::write && !is_writable_) throw Error("'{}' is open only for reading", name_);
      std::vector<FileRun> runs;
      for (auto const& [offset, memory] : ranges) {
        auto const bytes = static_cast<std::size_t>(checked_size(memory.capacity()));
        if (offset > INT64_MAX - bytes) throw Error("'{}' cannot have a byte {}", name_, offset);
        if (bytes > 0) runs.push_back({offset, memory.device_pointer(), bytes});
      }
      std::ranges::sort(runs, {}, &FileRun::offset);
      for (std::size_t i = 1; direction == Direction::write && i < runs.size(); ++i) {
        if (runs[i].offset < runs[i - 1].offset + runs[i - 1].bytes)
          throw Error("two ranges would both write byte {} of '{}'", runs[i].offset, name_);
      }
      return joined(runs, capabilities_of(backend_).is_host ? nullptr : &device.impl());
    }

    void on_host(Direction direction, Runs runs) {
      bool const reads = direction == Direction::read;
      on_all_threads(joined(runs), [&](FileRun const& run) {
        ++calls_;
        for (std::size_t done = 0; done < run.bytes;) {
          auto const at = static_cast<off_t>(run.offset + done);
          auto const count = reads ? ::pread(file_.number(), run.memory + done, run.bytes - done, at)
                                   : ::pwrite(file_.number(), run.memory + done, run.bytes - done, at);
          if (count < 0 && errno == EINTR) continue;
          if (count < 0) throw Error("cannot {} '{}': {}", reads ? "read" : "write", name_, system_failure());
          if (count == 0) throw Error("'{}' ends before a range that is to be read from it", name_);
          done += count;
        }
      });
    }

    bool through_cufile(Direction direction, detail::Recorder& recorder, Runs runs) {
      std::unique_lock lock(mutex_);
      auto const cufile = cufile_;
      lock.unlock();
      if (!cufile) return false;
      // Earlier commands may still use this memory, even if it has just been allocated.
      recorder.issue();
      recorder.stream().wait();
      try {
        on_all_threads(runs, [&](FileRun const& run) {
          ContextGuard const guard(recorder.stream().device());
          ++calls_;
          cufile->move(direction, run);
        });
        return true;
      } catch (detail::Unavailable const& error) {
        lock.lock();
        cufile_.reset();
        traffic_.route = FileRoute::pinned;
        traffic_.reason = error.what();
        return false;
      }
    }

    void read_through_pinned(detail::Recorder& recorder, Runs runs) {
      if (recorder.in_batch()) {
        auto const staged =
            packed_at(static_cast<std::byte*>(recorder.staging(total_bytes(runs), detail::block_alignment)), runs);
        on_host(Direction::read, staged);
        return copy(recorder, runs, staged);
      }
      Waves waves(recorder, runs);
      for (std::size_t wave = 0; wave < waves.count(); ++wave) {
        waves.copied(wave).wait();
        auto const staged = waves.on_host(wave);
        on_host(Direction::read, staged);
        copy(recorder, waves.on_device(wave), staged);
        waves.copied(wave) = recorder.stream().record();
      }
    }

    void write_through_pinned(detail::Recorder& recorder, Runs runs) {
      Waves waves(recorder, runs);
      for (std::size_t wave = 0; wave <= waves.count(); ++wave) {
        if (wave < waves.count()) {
          copy(recorder, waves.on_host(wave), waves.on_device(wave));
          waves.copied(wave) = recorder.stream().record();
        }
        if (wave == 0) continue;
        waves.copied(wave - 1).wait();
        on_host(Direction::write, waves.on_host(wave - 1));
      }
    }

    Backend backend_;
    std::string name_;
    bool is_writable_;
    FileDescriptor file_;
    std::atomic<std::uint64_t> calls_ = 0;
    mutable std::mutex mutex_;
    std::shared_ptr<detail::CuFile const> cufile_;
    FileTraffic traffic_{FileRoute::host, ""};
  };

  DeviceFile::DeviceFile(Backend backend, std::filesystem::path const& path, Access access)
      : state_(std::make_unique<State>(backend, path, access == Access::write)) {}

  DeviceFile::DeviceFile(DeviceFile&&) noexcept = default;
  DeviceFile::~DeviceFile() = default;

  void DeviceFile::read(Launcher& launcher, std::span<FileRange const> ranges) const {
    state_->move(Direction::read, recorder_of(launcher), ranges);
  }

  void DeviceFile::write(Queue& queue, std::span<FileRange const> ranges) const {
    queue.wait();
    state_->move(Direction::write, recorder_of(queue), ranges);
  }

  FileTraffic DeviceFile::traffic() const { return state_->traffic(); }
}  // namespace sluice
