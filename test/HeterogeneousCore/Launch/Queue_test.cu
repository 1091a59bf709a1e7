#include "HeterogeneousCore/Launch/interface/Queue.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "test/support/Backends.h"
#ifdef __CUDACC__
#include "HeterogeneousCore/Device/interface/CudaCheck.h"
#elif defined(SYCL_LANGUAGE_VERSION)
#include "HeterogeneousCore/Device/interface/SyclQueue.h"
#endif

using namespace sluice;

namespace {
  SLUICE_KERNEL void add(Index i, View<unsigned> data, unsigned amount) { data[i] += amount; }
  SLUICE_KERNEL void multiply(Index i, unsigned* data, unsigned factor) { data[i] *= factor; }
  SLUICE_KERNEL void add_index(Index i, unsigned* data) { data[i] += i; }

  using Words = std::vector<unsigned>;

  enum class Command { add, multiply, add_index, fill_half, through_scratch, count };

  struct Program {
    Words start;
    std::vector<Command> commands;
  };

  Words run_on_host(Program const& program) {
    auto data = program.start;
    for (auto const command : program.commands) {
      for (unsigned i = 0; i < data.size(); ++i) {
        if (command == Command::add || command == Command::through_scratch) data[i] += 7;
        if (command == Command::multiply) data[i] *= 3;
        if (command == Command::add_index) data[i] += i;
        if (command == Command::fill_half && i < data.size() / 2) data[i] = 5;
      }
    }
    return data;
  }

  void give_commands(Queue& queue, Program const& program, PinnedSpan<unsigned> result) {
    // Freed while its commands are only recorded.
    auto const data = queue.make<unsigned>(result.size());
    queue.upload(data, Words(program.start));
    for (auto const command : program.commands) {
      if (command == Command::add) queue.launch<add>(data.size(), data, 7U);
      if (command == Command::multiply) queue.launch<multiply>(data.size(), data, 3U);
      if (command == Command::add_index) queue.launch<add_index>(data.size(), data);
      if (command == Command::fill_half) queue.fill(data.subspan(0, data.capacity() / 2), 5);
      if (command == Command::through_scratch) {
        auto const spare = queue.scratch<unsigned>(data.size());
        queue.copy(spare, data);
        queue.launch<add>(spare.size(), spare, 7U);
        queue.copy(data, spare);
      }
    }
    queue.copy(result, data);
  }

#if defined(__CUDACC__) || defined(__HIP__)
  __global__ void square(unsigned* data) { data[threadIdx.x] *= data[threadIdx.x]; }
#endif
}  // namespace

TEST_CASE("merging keeps each event's order, whatever their sizes and sequences") {
  FOR_EACH_BACKEND;
  std::mt19937 random(GENERATE(range(0, 12)));
  std::vector<Program> programs(1 + random() % 30);
  Queue queue{Device(backend)};
  std::vector<PinnedBuffer<unsigned>> results;
  for (auto& program : programs) {
    program.start.resize(random() % 4 == 0 ? random() % 2 : random() % (2 << random() % 16));
    for (auto& word : program.start) word = random();
    program.commands.resize(random() % 7);
    for (auto& command : program.commands) command = Command(random() % static_cast<unsigned>(Command::count));
    results.push_back(queue.make_pinned<unsigned>(std::ssize(program.start)));
  }
  queue.batch(static_cast<Index>(programs.size()), [&](Index e) { give_commands(queue, programs[e], results[e]); });
  queue.wait();
  for (std::size_t e = 0; e < programs.size(); ++e) {
    REQUIRE(Words(results[e].begin(), results[e].end()) == run_on_host(programs[e]));
  }
}

TEST_CASE("a batch issues each kernel once, also where some events skip it") {
  FOR_EACH_OF(test::asynchronous_backends());
  Queue queue{Device(backend)};
  auto const data = queue.make<unsigned>(100);
  auto const host = queue.make_pinned<unsigned>(100);
  queue.batch(100, [&](Index event) {
    auto const own = data.subspan(event, 1);
    queue.fill(own, event);
    if (event % 2 == 1) queue.launch<multiply>(1, own, 10U);
    queue.launch<add>(1, own, 1U);
    queue.launch<add_index>(0, own);
    queue.copy(host.subspan(event, 1), own);
  });
  queue.wait();
  CHECK(Words(host.begin() + 96, host.end()) == Words{97, 971, 99, 991});
  CHECK(queue.counts().launches_recorded == 250);
  CHECK(queue.counts().launches_issued == 3);
  CHECK(queue.counts().copies_recorded == 100);
  CHECK(queue.counts().copies_issued == 2);  // The argument tables, and the results.
}

TEST_CASE("scattered copies of any alignment arrive whole") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  std::vector<char> text(4000);
  std::iota(text.begin(), text.end(), 0);
  auto const from = queue.make<char>(4000);
  auto const to = queue.make<char>(4000);
  queue.upload(from, text);
  queue.fill(to, 0);
  queue.batch(40,
              [&](Index e) { queue.copy(to.subspan(e * 100, e * 2 + e / 20), from.subspan(e * 4, e * 2 + e / 20)); });
  std::vector<char> expected(4000);
  for (std::ptrdiff_t e = 0; e < 40; ++e) std::copy_n(text.begin() + e * 4, e * 2 + e / 20, expected.begin() + e * 100);
  CHECK(queue.read(to) == expected);
}

TEST_CASE("copies between separate buffers arrive, also where the buffers touch") {
  FOR_EACH_BACKEND;
  Index const size = GENERATE(1024, 1 << 19);
  Queue queue{Device(backend)};
  std::vector<PinnedBuffer<unsigned>> on_host;
  std::vector<DeviceBuffer<unsigned>> on_device;
  on_device.reserve(8);
  for (unsigned event = 0; event < 8; ++event) {
    std::ranges::fill(on_host.emplace_back(queue.make_pinned<unsigned>(size)), event);
  }
  for (unsigned event = 0; event < 8; ++event) on_device.push_back(queue.make<unsigned>(size));
  // Addresses may rise or fall from one allocation to the next.
  queue.batch(8, [&](Index event) { queue.copy(on_device[event], on_host[event]); });
  queue.batch(8, [&](Index event) { queue.copy(on_device[7 - event], on_host[7 - event]); });
  for (unsigned event = 0; event < 8; ++event) CHECK((queue.read(on_device[event]) == Words(size, event)));
}

TEST_CASE("a launch ranges over a size on the device, and passing the capacity is an error") {
  FOR_EACH_BACKEND;
  Index const capacity = GENERATE(4, 1200000);
  Queue queue{Device(backend)};
  auto const count = queue.make<Index>(1);
  auto const data = queue.make<unsigned>(capacity);
  auto const launch_over = [&](Index size) {
    queue.fill(data, 0);
    queue.fill(count, size);
    queue.launch<add>(size_on_device(count, capacity), data, 1U);
  };
  for (Index const size : {0, 3, capacity}) {
    launch_over(size);
    Words expected(size, 1);
    CHECK(queue.read(DeviceSpan<unsigned>(data.device_pointer(), size_on_device(count, capacity))) == expected);
    expected.resize(capacity, 0);
    CHECK((queue.read(data) == expected));
  }
  launch_over(capacity + 1);
  CHECK_THROWS_WITH(queue.wait(), mentions("kernel 'add' was launched over a size of " + std::to_string(capacity + 1)));
  CHECK(queue.read(data)[0] == 0);
}

TEST_CASE("a native call runs at its place in the event's order") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const data = queue.make<unsigned>(3);
  queue.batch(3, [&](Index event) {
    auto const own = data.subspan(event, 1);
    queue.fill(own, event + 2);
    auto* const value = own.device_pointer();
    NativeCall call{.on_host = [=] { *value *= *value; }};
#ifdef __CUDACC__
    call.on_cuda = [=](cudaStream_t stream) { square<<<1, 1, 0, stream>>>(value); };
#elif defined(__HIP__)
    call.on_hip = [=](hipStream_t stream) { square<<<1, 1, 0, stream>>>(value); };
#elif defined(SYCL_LANGUAGE_VERSION)
    // On the host's processor, the other events try the form for the host.
    if (event == 1 || !sycl::device().is_cpu()) {
      call.on_sycl = [=](sycl::queue& own_queue) { own_queue.single_task([=] { *value *= *value; }); };
    }
#endif
    queue.native(call);
    queue.launch<add>(1, own, 100U);
  });
  CHECK(queue.read(data) == Words{104, 109, 116});
  if (backend != Backend::cuda) CHECK_THROWS_WITH(queue.native([](cudaStream_t) {}), mentions("has no form for the"));
}

TEST_CASE("a batch that throws leaves the queue usable") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const data = queue.make<unsigned>(1);
  CHECK_THROWS_WITH(queue.batch(2, [&](Index) { queue.wait(); }), mentions("inside `batch`"));
  CHECK_THROWS_WITH(queue.batch(2, [&](Index) { queue.batch(1, [](Index) {}); }), mentions("inside another"));
  CHECK_THROWS_WITH(queue.scratch<int>(1), mentions("make a buffer"));
  CHECK_THROWS_WITH(queue.launch<add>(-1, data, 1U), mentions("a size of -1"));
  queue.fill(data, 9);
  CHECK(queue.read(data) == Words{9});
}

#ifdef __CUDACC__
TEST_CASE("a queue works on the user's own stream and pointers") {
  SKIP_WITHOUT_GPU;
  cudaStream_t stream = nullptr;
  unsigned* data = nullptr;
  cuda_check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  cuda_check(cudaMalloc(&data, 4 * sizeof(unsigned)));
  cuda_check(cudaMemsetAsync(data, 0, 4 * sizeof(unsigned), stream));
  Words result(4);
  {
    Queue queue(Stream(Device(Backend::cuda), stream));
    queue.batch(2, [&](Index event) {
      queue.launch<add>(2, DeviceSpan<unsigned>(data + 2 * event, 2), 1U + event);
      queue.launch<add_index>(2, data + 2 * event);
    });
    square<<<1, 4, 0, stream>>>(data);
    cuda_check(cudaMemcpyAsync(result.data(), data, 4 * sizeof(unsigned), cudaMemcpyDefault, stream));
    cuda_check(cudaStreamSynchronize(stream));
  }
  CHECK(result == Words{1, 4, 4, 9});
  cuda_check(cudaFree(data));
  cuda_check(cudaStreamDestroy(stream));
}
#endif

TEST_CASE("a launch so large that its threads loop reaches each element once") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  constexpr Index size = (1 << 22) + 777;
  auto const data = queue.make<unsigned>(size);
  queue.fill(data, 1U);
  queue.launch<add_index>(size, data);
  Words expected(size);
  std::iota(expected.begin(), expected.end(), 1U);
  CHECK((queue.read(data) == expected));
}
