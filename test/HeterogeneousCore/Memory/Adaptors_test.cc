#include <regex>

#include "HeterogeneousCore/Memory/interface/AlignedAdaptor.h"
#include "HeterogeneousCore/Memory/interface/CallbackResource.h"
#include "HeterogeneousCore/Memory/interface/DirectResource.h"
#include "HeterogeneousCore/Memory/interface/FailureCallbackAdaptor.h"
#include "HeterogeneousCore/Memory/interface/LimitingAdaptor.h"
#include "HeterogeneousCore/Memory/interface/LoggingAdaptor.h"
#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Memory/interface/StatisticsAdaptor.h"
#include "HeterogeneousCore/Memory/interface/TrackingAdaptor.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "test/plugins/IO/Scratch.h"
#include "test/support/Backends.h"

using namespace sluice;

namespace {
  auto limited(Stream const& stream, std::size_t bytes) {
    return std::make_shared<LimitingAdaptor>(std::make_shared<DirectResource>(stream.device()), bytes);
  }

  [[gnu::noinline]] void forget_a_block(MemoryResource& resource, Stream const& stream, void*& block) {
    block = resource.allocate(300, stream);
  }
}  // namespace

TEST_CASE("statistics count what is live, the peak and the total, but no failure") {
  FOR_EACH_BACKEND;
  Stream const stream{Device(backend)};
  StatisticsAdaptor statistics(limited(stream, 1024));
  auto const counts = [](StatisticsAdaptor::Count count) { return std::vector{count.live, count.peak, count.total}; };
  void* const kept = statistics.allocate(10, stream);
  statistics.deallocate(statistics.allocate(500, stream), 500, stream);
  statistics.deallocate(statistics.allocate(100, stream), 100, stream);
  CHECK_THROWS_AS(statistics.allocate(2000, stream), OutOfMemory);
  CHECK(counts(statistics.bytes()) == std::vector<std::size_t>{10, 510, 610});
  CHECK(counts(statistics.blocks()) == std::vector<std::size_t>{1, 2, 3});
  statistics.reset_peaks();
  CHECK(statistics.bytes().peak == 10);
  statistics.deallocate(kept, 10, stream);
}

TEST_CASE("tracking says where a leak came from, and keeps wrong frees from upstream") {
  FOR_EACH_BACKEND;
  Stream const stream{Device(backend)};
  auto const upstream = limited(stream, 4096);
  TrackingAdaptor tracking(upstream);
  void* leak = nullptr;
  forget_a_block(tracking, stream, leak);
  void* const freed = tracking.allocate(50, stream);
  tracking.deallocate(freed, 50, stream);
  auto const live = tracking.live_blocks();
  REQUIRE(live.size() == 1);
  CHECK((live[0].data == leak && live[0].bytes == 300));
#if __has_include(<backtrace.h>)
  CHECK_THAT(live[0].origin, mentions("forget_a_block"));
#endif
  CHECK_THAT(live[0].origin, mentions("sluice_tests"));
  CHECK(tracking.wrong_frees() == 0);
  tracking.deallocate(freed, 50, stream);
  tracking.deallocate(leak, 1, stream);
  CHECK(tracking.wrong_frees() == 2);
  CHECK(upstream->live_bytes() == 0);
}

TEST_CASE("the log has a line for each allocation, failure and free") {
  FOR_EACH_BACKEND;
  Stream const stream{Device(backend)};
  io::test::Scratch const scratch;
  auto const path = scratch.path("log.csv");
  LoggingAdaptor logging(limited(stream, 1024), path);
  void* const block = logging.allocate(700, stream);
  CHECK_THROWS_AS(logging.allocate(600, stream), OutOfMemory);
  logging.deallocate(block, 700, stream);
  logging.log().flush();
  auto const text = scratch.read("log.csv");
  CHECK(std::regex_replace(text, std::regex("\n\\d+,\\d+,"), "\n") ==
        fmt::format("thread,nanoseconds,action,address,bytes,stream,device\n"
                    "allocate,{0},700,{1},0\nfail,0x0,600,{1},0\nfree,{0},700,{1},0\n",
                    block, stream.id()));
  CHECK_THROWS_WITH(LoggingAdaptor::Log(scratch.path("no/log.csv")), mentions("No such file"));
  CHECK_THROWS_WITH(LoggingAdaptor::Log("/dev/full").flush(), mentions("No space left"));
}

TEST_CASE("a limit can be reached exactly, and a failure upstream does not count against it") {
  FOR_EACH_BACKEND;
  Stream const stream{Device(backend)};
  LimitingAdaptor limiting(limited(stream, 1024), 2048);
  CHECK_THROWS_WITH(limiting.allocate(2000, stream), mentions("the limit is 1024"));
  void* const block = limiting.allocate(1024, stream);
  CHECK_THROWS_WITH(limiting.allocate(1025, stream),
                    "out of device memory: 1025 bytes were asked for, 1024 are in use, and the limit is 2048");
  limiting.deallocate(block, 1024, stream);
  CHECK(limiting.live_bytes() == 0);
}

TEST_CASE("blocks from a threshold on get the stricter alignment") {
  FOR_EACH_BACKEND;
  Stream const stream{Device(backend)};
  auto const pool = std::make_shared<PoolResource>(limited(stream, SIZE_MAX));
  auto const upstream = std::make_shared<StatisticsAdaptor>(pool);
  CHECK_THROWS_WITH(AlignedAdaptor(upstream, 768), mentions("power of two"));
  AlignedAdaptor aligned(upstream, 8192, 300);
  aligned.allocate(299, stream);
  CHECK(upstream->bytes().live == 299);
  for (int i = 0; i < 4; ++i) CHECK(reinterpret_cast<std::uintptr_t>(aligned.allocate(300, stream)) % 8192 == 0);
}

TEST_CASE("a failure callback can make room") {
  FOR_EACH_BACKEND;
  Stream const stream{Device(backend)};
  std::vector<void*> spare;
  std::vector<std::size_t> asked;
  FailureCallbackAdaptor adaptor(limited(stream, 1024), [&](std::size_t bytes) {
    asked.push_back(bytes);
    if (spare.empty()) return false;
    adaptor.deallocate(spare.back(), 256, stream);
    spare.pop_back();
    return true;
  });
  for (int i = 0; i < 3; ++i) spare.push_back(adaptor.allocate(256, stream));
  void* const block = adaptor.allocate(700, stream);
  CHECK_THROWS_AS(adaptor.allocate(900, stream), OutOfMemory);
  CHECK(asked == std::vector<std::size_t>{700, 700, 900, 900});
  adaptor.deallocate(block, 700, stream);
}

TEST_CASE("a callback that fails or misaligns its block gives a clear error") {
  Stream const stream{Device(Backend::cpu)};
  alignas(256) std::array<char, 2> room{};
  int frees = 0;
  auto const allocate = [&](std::size_t bytes, Stream const&) -> void* {
    if (bytes == 1) throw std::bad_alloc();
    return bytes == 2 ? nullptr : &room[1];
  };
  CallbackResource resource(stream.device(), MemoryKind::device, allocate, [&](auto&&...) { ++frees; });
  CHECK_THROWS_AS(resource.allocate(1, stream), OutOfMemory);
  CHECK_THROWS_AS(resource.allocate(2, stream), OutOfMemory);
  CHECK_THROWS_WITH(resource.allocate(3, stream), mentions("not aligned"));
  CHECK(frees == 1);
  CHECK_THROWS_WITH(CallbackResource(stream.device(), MemoryKind::device, allocate, nullptr), mentions("both"));
}
