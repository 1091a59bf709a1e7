#include "HeterogeneousCore/Memory/interface/LoggingAdaptor.h"

#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <mutex>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  struct LoggingAdaptor::Log::State {
    void note(int result) {
      if (result < 0 && first_error == 0) first_error = errno;
    }

    void check() const {
      if (first_error == 0) return;
      throw Error("cannot write the memory log '{}': {}", path.string(), std::strerror(first_error));
    }

    std::filesystem::path path;
    std::FILE* file = nullptr;
    int first_error = 0;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    std::mutex mutex;
  };

  LoggingAdaptor::Log::Log(std::filesystem::path const& path) : state_(std::make_unique<State>()) {
    state_->path = path;
    state_->file = std::fopen(path.c_str(), "we");
    if (!state_->file) state_->note(-1);
    state_->check();
    state_->note(std::fputs("thread,nanoseconds,action,address,bytes,stream,device\n", state_->file));
  }

  LoggingAdaptor::Log::~Log() { std::fclose(state_->file); }

  void LoggingAdaptor::Log::flush() {
    std::scoped_lock const lock(state_->mutex);
    state_->note(std::fflush(state_->file));
    state_->check();
  }

  void LoggingAdaptor::Log::write(char const* action, void const* data, std::size_t bytes,
                                  Stream const& stream) noexcept {
    thread_local int const thread = gettid();
    std::scoped_lock const lock(state_->mutex);
    std::int64_t const time = std::chrono::nanoseconds(std::chrono::steady_clock::now() - state_->start).count();
    state_->note(std::fprintf(state_->file, "%d,%" PRId64 ",%s,0x%" PRIxPTR ",%zu,%" PRIu64 ",%d\n", thread, time,
                              action, reinterpret_cast<std::uintptr_t>(data), bytes, stream.id(),
                              stream.device().index()));
  }

  LoggingAdaptor::LoggingAdaptor(std::shared_ptr<MemoryResource> upstream, std::filesystem::path const& path)
      : LayeredResource(std::move(upstream)), log_(std::make_shared<Log>(path)) {}

  LoggingAdaptor::LoggingAdaptor(std::shared_ptr<MemoryResource> upstream, std::shared_ptr<Log> log)
      : LayeredResource(std::move(upstream)), log_(std::move(log)) {
    if (!log_) throw Error("the log is null");
  }

  void* LoggingAdaptor::do_allocate(std::size_t bytes, Stream const& stream) {
    try {
      void* const data = upstream().allocate(bytes, stream);
      log_->write("allocate", data, bytes, stream);
      return data;
    } catch (...) {
      log_->write("fail", nullptr, bytes, stream);
      throw;
    }
  }

  void LoggingAdaptor::do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
    // First, so that no line gives the address out again before this one.
    log_->write("free", data, bytes, stream);
    upstream().deallocate(data, bytes, stream);
  }
}  // namespace sluice
