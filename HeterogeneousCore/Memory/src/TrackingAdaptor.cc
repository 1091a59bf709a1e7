#include "HeterogeneousCore/Memory/interface/TrackingAdaptor.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/stacktrace.hpp>
#include <cstdio>
#include <map>
#include <mutex>

namespace sluice {
  namespace {
    constexpr std::size_t most_frames = 24;

    struct Record {
      void* data;
      std::size_t bytes;
      std::uint64_t number;
      boost::stacktrace::stacktrace origin;
    };

    std::string text_of(boost::stacktrace::stacktrace const& origin) {
      // The library that finds the names keeps state without a lock.
      static std::mutex naming;
      std::scoped_lock const lock(naming);
      return to_string(origin);
    }

    boost::stacktrace::stacktrace here() { return {0, most_frames}; }

    template <class Describe>
    void warn(Describe describe) noexcept {
      try {
        std::fputs(describe().c_str(), stderr);
      } catch (...) {  // NOLINT(bugprone-empty-catch): a free must not throw
      }
    }
  }  // namespace

  struct TrackingAdaptor::State {
    std::mutex mutex;
    std::map<void*, Record> live;
    std::uint64_t allocations = 0;
    std::size_t wrong_frees = 0;
  };

  TrackingAdaptor::TrackingAdaptor(std::shared_ptr<MemoryResource> upstream)
      : LayeredResource(std::move(upstream)), state_(std::make_unique<State>()) {}

  TrackingAdaptor::~TrackingAdaptor() {
    warn([&] {
      std::string text;
      for (auto const& [data, bytes, origin] : live_blocks()) {
        text += fmt::format("sluice: {} bytes at {} were never freed. They came from:\n{}", bytes, data, origin);
      }
      return text;
    });
  }

  std::vector<TrackingAdaptor::LiveBlock> TrackingAdaptor::live_blocks() const {
    std::vector<Record> records;
    {
      std::scoped_lock const lock(state_->mutex);
      for (auto const& [data, record] : state_->live) records.push_back(record);
    }
    std::ranges::sort(records, {}, &Record::number);
    std::vector<LiveBlock> blocks;
    blocks.reserve(records.size());
    for (auto const& record : records) blocks.push_back({record.data, record.bytes, text_of(record.origin)});
    return blocks;
  }

  std::size_t TrackingAdaptor::wrong_frees() const {
    std::scoped_lock const lock(state_->mutex);
    return state_->wrong_frees;
  }

  void* TrackingAdaptor::do_allocate(std::size_t bytes, Stream const& stream) {
    auto origin = here();
    void* const data = upstream().allocate(bytes, stream);
    std::scoped_lock const lock(state_->mutex);
    state_->live.emplace(data, Record{data, bytes, state_->allocations++, std::move(origin)});
    return data;
  }

  void TrackingAdaptor::do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
    std::unique_lock lock(state_->mutex);
    auto const entry = state_->live.extract(data);
    auto const true_bytes = entry ? entry.mapped().bytes : 0;
    if (!entry || true_bytes != bytes) ++state_->wrong_frees;
    lock.unlock();
    if (entry) upstream().deallocate(data, true_bytes, stream);
    if (entry && true_bytes == bytes) return;
    warn([&] {
      return fmt::format("sluice: {} bytes at {} were freed, but {}. The free came from:\n{}", bytes, data,
                         entry ? fmt::format("the block has {}", true_bytes) : "no such block is live",
                         text_of(here()));
    });
  }
}  // namespace sluice
