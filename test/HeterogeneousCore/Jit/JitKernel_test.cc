#include "HeterogeneousCore/Jit/interface/JitKernel.h"

#include <cstdlib>
#include <thread>

#include "HeterogeneousCore/Jit/interface/JitCache.h"
#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "test/support/Backends.h"

using namespace sluice;
using enum ColumnType;
namespace fs = std::filesystem;

namespace {
  struct EmptyCache {
    EmptyCache() {
      auto name = (fs::temp_directory_path() / "sluice-test-XXXXXX").string();
      folder = ::mkdtemp(name.data());
      ::setenv("SLUICE_CACHE_DIR", folder.c_str(), 1);
      jit_cache::clear();
      before = jit_cache::status();
    }
    EmptyCache(EmptyCache const&) = delete;
    EmptyCache& operator=(EmptyCache const&) = delete;
    ~EmptyCache() {
      for (auto const* const name : {"SLUICE_CACHE_DIR", "SLUICE_CACHE_BYTES", "SLUICE_CACHE_MEMORY_BYTES"})
        ::unsetenv(name);
      std::error_code ignored;
      fs::remove_all(folder, ignored);
    }

    std::uint64_t compiled() const { return jit_cache::status().compiled - before.compiled; }

    fs::path folder;
    jit_cache::Status before;
  };

  template <class T>
  DeviceBuffer<T> on_device(Queue& queue, std::vector<T> const& values) {
    auto buffer = queue.make<T>(std::ssize(values));
    queue.upload(buffer, values);
    return buffer;
  }

  JitKernel plus(int number) { return JitKernel::from_expression(fmt::format("x + {}", number), {{"x", int32}}); }

  int apply(JitKernel const& kernel, int x) {
    Queue queue{Device(Backend::cpu)};
    auto const cell = on_device<int>(queue, {x});
    kernel.launch(queue, 1, cell, cell);
    return queue.read(cell)[0];
  }

  bool has_cuda_build() { return why_unavailable(Backend::cuda).find("built without") == std::string::npos; }

  constexpr char const* shifted = R"(
    template <class T>
    SLUICE_KERNEL void shift(Index i, View<T const> in, Index by, View<T> out) { out[i] = in[i + by] + in.size(); })";
}  // namespace

TEST_CASE_METHOD(EmptyCache, "the launches of an expression merge, each with its own parameter", "[jit]") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const kernel = JitKernel::from_expression("gain * x", {{"unused", int8}, {"x", int16}}, {{"gain", float32}});
  CHECK(kernel.signature().outputs.at(0).type == float32);
  auto const unused = queue.make<std::int8_t>(2);
  auto const x = on_device<std::int16_t>(queue, {1, -2});
  auto const out = queue.make<float>(6);
  auto const before = queue.counts().launches_issued;
  queue.batch(3, [&](Index event) { kernel.launch(queue, 2, unused, x, event + 0.5, out.subspan(2 * event, 2)); });
  CHECK(queue.counts().launches_issued - before == (backend == Backend::cpu ? 3 : 1));
  CHECK(queue.read(out) == std::vector{0.5F, -1.F, 1.5F, -3.F, 2.5F, -5.F});
  CHECK(compiled() == 1);
}

TEST_CASE_METHOD(EmptyCache, "a compiled function sees a size that is on the device", "[jit]") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const kernel = JitKernel::from_source(shifted, "shift", {{{"in", int64}}, {{"by", int32}}, {{"out", int64}}});
  auto const in = on_device<std::int64_t>(queue, {10, 20, 30, 40});
  auto const out = on_device<std::int64_t>(queue, {7, 7, 7});
  auto const count = on_device<Index>(queue, {2});
  DeviceSpan const counted(in.device_pointer(), size_on_device(count, 4));
  kernel.launch(queue, size_on_device(count, 3), counted, 0, out);
  CHECK(queue.read(out) == std::vector<std::int64_t>{12, 22, 7});
  kernel.launch(queue, size_on_device(count, 3), counted, 1, out);
  CHECK_THROWS_WITH(queue.wait(), mentions("kernel 'shift', row 1: index 2 is outside its view"));
  kernel.launch(queue, 3, counted, 0, out);
  CHECK_THROWS_WITH(queue.wait(), mentions("row 2: index 2 is outside its view"));
  queue.fill(count, 5);
  kernel.launch(queue, 0, counted, 0, out);
  CHECK_THROWS_WITH(queue.wait(), mentions("a size of 5 on the device, but its capacity is 4"));
}

TEST_CASE_METHOD(EmptyCache, "a kernel stays loaded for its launches after it and the cache have gone", "[jit]") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const cell = on_device<int>(queue, {1});
  queue.batch(1, [&](Index) {
    for (int const number : {10, 100}) {
      plus(number).launch(queue, 1, cell, cell);
      jit_cache::clear();
    }
  });
  CHECK(queue.read(cell) == std::vector{111});
}

TEST_CASE_METHOD(EmptyCache, "a division by zero names its first row", "[jit]") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const kernel = JitKernel::from_expression("1 + 6 // n", {{"n", int32}});
  auto const n = on_device<int>(queue, {2, 0, 3, 0});
  kernel.launch(queue, 4, n, n);
  CHECK_THROWS_WITH(queue.wait(), mentions("row 1: '6 // n' divides a whole number by zero"));
}

TEST_CASE_METHOD(EmptyCache, "arguments that do not fit the signature are refused", "[jit]") {
  Queue queue{Device(Backend::cpu)};
  auto const kernel = JitKernel::from_expression("x + n", {{"x", int32}}, {{"n", uint8}});
  auto const ints = queue.make<int>(2);
  CHECK_THROWS_WITH(kernel.launch(queue, 2, ints, ints), mentions("was given 2 arguments"));
  CHECK_THROWS_WITH(kernel.launch(queue, 2, queue.make<float>(2), 1, ints), mentions("a span of int32 for 'x'"));
  CHECK_THROWS_WITH(kernel.launch(queue, 2, ints, 1, DeviceSpan<int const>(ints)), mentions("a writable span"));
  CHECK_THROWS_WITH(kernel.launch(queue, 3, ints, 1, ints), mentions("needs 3 elements of 'x', which has 2"));
  for (double const number : {256.0, -1.0, 0.5}) {
    CHECK_THROWS_WITH(kernel.launch(queue, 2, ints, number, ints), mentions("a number that uint8 holds for 'n'"));
  }
}

TEST_CASE_METHOD(EmptyCache, "threads that want one program compile it once", "[jit]") {
  std::vector<int> results(8);
  {
    std::vector<std::jthread> threads(results.size());
    for (int i = 0; i < std::ssize(results); ++i) threads[i] = std::jthread([&, i] { results[i] = apply(plus(5), i); });
  }
  CHECK(results == std::vector{5, 6, 7, 8, 9, 10, 11, 12});
  CHECK(compiled() == 1);
}

TEST_CASE_METHOD(EmptyCache, "each target has an entry of its own, and cpu and emulated share one", "[jit]") {
  auto const kernel = JitKernel::from_source(shifted, "shift", {{{"in", int8}}, {{"by", int32}}, {{"out", int8}}});
  for (auto const backend : {Backend::cpu, Backend::emulated, Backend::cpu}) kernel.compile(backend);
  CHECK(jit_cache::status().programs == 1);
  for (auto const absent : {Backend::cuda, Backend::hip, Backend::sycl}) {
    if (absent != gpu_backend()) CHECK_THROWS_WITH(kernel.compile(absent), mentions("was built without"));
  }
  if (!has_cuda_build()) return;
  for (int const capability : {75, 90, 75}) kernel.compile(Backend::cuda, capability);
  CHECK(jit_cache::status().programs == 3);
  CHECK(compiled() == 3);
  CHECK_THROWS_WITH(kernel.compile(Backend::cuda, 30), mentions("does not compile for sm_30"));
}

TEST_CASE_METHOD(EmptyCache, "both levels of the cache drop what was least recently used", "[jit]") {
  bool const on_disk = GENERATE(true, false);
  apply(plus(0), 0);
  auto const room_for_two = std::to_string(jit_cache::status().bytes * 5 / 2);
  jit_cache::clear();
  ::setenv("SLUICE_CACHE_BYTES", on_disk ? room_for_two.c_str() : "0", 1);
  ::setenv("SLUICE_CACHE_MEMORY_BYTES", on_disk ? "0" : room_for_two.c_str(), 1);
  std::vector<std::uint64_t> compilations;
  for (int const number : {1, 2, 1, 3, 1, 2}) {
    // A file's time is coarser than a hit is quick.
    for (auto const& file : fs::directory_iterator(folder)) {
      fs::last_write_time(file, file.last_write_time() - std::chrono::seconds(1));
    }
    auto const earlier = compiled();
    CHECK(apply(plus(number), 10) == 10 + number);
    compilations.push_back(compiled() - earlier);
  }
  CHECK(compilations == std::vector<std::uint64_t>{1, 1, 0, 1, 0, 1});
  CHECK(jit_cache::status().programs == (on_disk ? 2 : 0));
}
