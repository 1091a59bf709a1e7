// The containers, the current resource and the pool of streams.

#include <algorithm>
#include <random>

#include "HeterogeneousCore/Device/interface/StreamPool.h"
#include "HeterogeneousCore/Framework/interface/Job.h"
#include "HeterogeneousCore/Launch/interface/DeviceValue.h"
#include "HeterogeneousCore/Launch/interface/DeviceVector.h"
#include "HeterogeneousCore/Memory/interface/CurrentResource.h"
#include "HeterogeneousCore/Memory/interface/LimitingAdaptor.h"
#include "HeterogeneousCore/Memory/interface/PinnedResource.h"
#include "HeterogeneousCore/Memory/interface/PmrView.h"
#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Memory/interface/StatisticsAdaptor.h"
#include "test/support/Backends.h"

using namespace sluice;

namespace {
  auto counted_pool(Device device) {
    return std::make_shared<StatisticsAdaptor>(
        std::make_shared<PoolResource>(std::make_shared<DirectResource>(device)));
  }
}  // namespace

TEST_CASE("a vector follows std::vector through random changes on two queues") {
  FOR_EACH_BACKEND;
  Device const device(backend);
  ScopedResource const scope(counted_pool(device));
  std::array queues{Queue(device), Queue(device)};
  std::mt19937 random(GENERATE(1, 2, 3));
  auto* queue = queues.data();
  DeviceVector<int> vector(0, *queue);
  std::vector<int> model;
  for (int step = 0; step < 60; ++step) {
    auto const ready = queue->record();
    auto& previous = *std::exchange(queue, &queues[random() % 2]);
    queue->wait_for(ready);
    auto const size = static_cast<Index>(random() % 500);
    if (step % 5 == 0) vector.reserve(size, *queue);
    if (step % 7 == 0) vector.shrink_to_fit(*queue);
    // This would take a block that was freed too early.
    previous.fill(previous.make<int>(static_cast<std::int64_t>(model.size())), -1);
    previous.wait();
    auto const before = vector.size();
    vector.resize(size, *queue);
    model.resize(size, step);
    if (size > before) queue->fill(vector.subspan(before, size - before), step);
    if (size > 0) vector.set_element(size / 2, model[size / 2] = -step, *queue);
    REQUIRE(vector.reserved() >= size);
  }
  DeviceVector<int> const copy(vector, *queue);
  queue->fill(vector, 0);
  CHECK(queue->read(copy) == model);
  CHECK(copy.element(0, *queue) == model.at(0));
  CHECK_THROWS_WITH(copy.element(copy.size(), *queue), mentions("of a span that holds"));
}

TEST_CASE("a container that cannot grow stays as it was, and one that was moved from is empty") {
  FOR_EACH_BACKEND;
  Device const device(backend);
  auto const limited = std::make_shared<LimitingAdaptor>(counted_pool(device), 1024);
  Queue queue(Stream(device), limited);
  DeviceVector<int> vector(3, queue);
  queue.fill(vector, 4);
  CHECK_THROWS_AS(vector.resize(1000, queue), OutOfMemory);
  CHECK_THROWS_WITH(vector.resize(-1, queue), mentions("from 0 to 2147483647"));
  auto moved = std::move(vector);
  CHECK(queue.read(moved) == std::vector{4, 4, 4});
  CHECK(vector.size() + vector.reserved() == 0);  // NOLINT(bugprone-use-after-move)
  moved.resize(0, queue);
  moved.shrink_to_fit(queue);
  CHECK(limited->live_bytes() == 0);
}

TEST_CASE("containers grow inside a batch, where their copies are only recorded") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  Queue other(queue.device());
  ByteBuffer foreign(4, other);
  auto const results = queue.make<int>(3);
  queue.batch(3, [&](Index event) {
    ByteBuffer bytes(6, queue);
    queue.fill(bytes.as<char>(), 0);
    queue.fill(bytes.as<int>(), event);
    bytes.resize(5000, queue);
    queue.copy(results.subspan(event, 1), bytes.as<int>().subspan(0, 1));
    CHECK_THROWS_WITH(foreign.resize(8, queue), mentions("only the queue that owns"));
  });
  CHECK(queue.read(results) == std::vector{0, 1, 2});
}

TEST_CASE("a value is set from a temporary and read back") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  DeviceValue<double> first(1.5, queue);
  DeviceValue<double> const second(queue);
  queue.copy(second, first);
  first.set(2.5, queue);
  CHECK(first.get(queue) == 2.5);
  CHECK(second.get(queue) == 1.5);
}

TEST_CASE("queues and jobs take their memory from the resource that was current for their device") {
  FOR_EACH_BACKEND;
  Device const device(backend);
  auto const outer = counted_pool(device);
  auto const inner = counted_pool(device);
  {
    ScopedResource const outer_scope(outer);
    Queue queue(device);
    {
      ScopedResource const inner_scope(inner);
      queue.make<char>(10);
      Queue(device).make<char>(20);
      Queue(Device(Backend::emulated, 1)).make<char>(40);
    }
    CHECK(current_resource(device) == outer);
    CHECK(outer->bytes().total == 10);
    CHECK(inner->bytes().total == 20);
    Job job;
    job.set("backend", std::string(name_of(backend))).set("events", 3);
    job.add("source", "ShowerGenerator");
    job.add("histogram", "ColumnHistogram").set("input", "source").set("column", "x").set("low", 0).set("high", 1);
    job.run();
    CHECK(outer->bytes().total > 10000);
    CHECK(outer->bytes().live == 0);
  }
  CHECK(dynamic_cast<DirectResource*>(current_resource(device).get()) != nullptr);
  CHECK_THROWS_WITH(set_current_resource(Device(Backend::emulated, 1), outer), mentions("that device's own memory"));
  CHECK_THROWS_AS(ScopedResource(std::make_shared<PinnedResource>(device)), Error);
}

TEST_CASE("a pool deals its streams in turn") {
  FOR_EACH_BACKEND;
  StreamPool pool(Device(backend), 2);
  CHECK(pool[0] != pool[1]);
  for (std::size_t i = 0; i < 5; ++i) CHECK(pool.next() == pool[i % 2]);
  CHECK_THROWS_WITH(StreamPool(Device(backend), 0), mentions("from 1 to 4096 streams"));
}

TEST_CASE("a pmr vector in pinned memory is copied without staging") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const pinned = std::make_shared<LimitingAdaptor>(
      std::make_shared<PoolResource>(std::make_shared<PinnedResource>(queue.device())), 1 << 16);
  PmrView view(pinned);
  CHECK(view == PmrView(pinned));
  {
    std::pmr::vector<int> values(&view);
    for (int i = 0; i < 1000; ++i) values.push_back(i);
    auto const on_device = queue.make<int>(1000);
    queue.copy(on_device, PinnedSpan(values.data(), 1000));
    CHECK(std::ranges::equal(queue.read(on_device), values));
    CHECK_THROWS_AS(values.resize(1 << 16), std::bad_alloc);
    CHECK_THROWS_AS(view.allocate(8, 512), std::bad_alloc);
    view.deallocate(view.allocate(0), 0);
  }
  CHECK(pinned->live_bytes() == 0);
  if (backend != Backend::cpu) CHECK_THROWS_WITH(PmrView(queue.memory()), mentions("pinned memory is needed"));
}
