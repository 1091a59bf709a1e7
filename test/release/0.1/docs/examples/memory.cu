#include <cstdio>
#include <exception>

#include "HeterogeneousCore/Launch/interface/DeviceValue.h"
#include "HeterogeneousCore/Launch/interface/DeviceVector.h"
#include "HeterogeneousCore/Launch/interface/Reduce.h"
#include "HeterogeneousCore/Memory/interface/CurrentResource.h"
#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Memory/interface/StatisticsAdaptor.h"

int main() try {
  auto const device = sluice::default_device();
  auto direct = std::make_shared<sluice::DirectResource>(device);
  auto pool = std::make_shared<sluice::PoolResource>(direct, 64 << 20, 1 << 30);  // initial and maximum size
  auto counted = std::make_shared<sluice::StatisticsAdaptor>(pool);
  sluice::ScopedResource const scope(counted);

  sluice::Queue queue(device);
  sluice::DeviceVector<int> values(1000, queue);
  queue.fill(values, 2);
  values.resize(1001, queue);
  values.set_element(1000, 5, queue);
  sluice::DeviceValue<int> sum(queue);
  sluice::reduce(queue, values, sum);
  std::printf("%d, with at most %zu bytes\n", sum.get(queue), counted->bytes().peak);
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
