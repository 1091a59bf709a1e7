#include <cstdio>
#include <vector>

#include "HeterogeneousCore/Launch/interface/Queue.h"

namespace {
  SLUICE_KERNEL void scale(sluice::Index i, sluice::View<float> values, float factor) { values[i] *= factor; }
}  // namespace

int main() try {
  sluice::Queue queue(sluice::default_device());
  auto values = queue.make<float>(6);
  queue.upload(values, std::vector<float>{1, 2, 3, 4, 5, 6});

  // Three events of two values each. On a GPU this is one launch.
  queue.batch(3, [&](sluice::Index event) {
    auto own = values.subspan(2 * event, 2);
    queue.launch<scale>(own.size(), own, static_cast<float>(event));
  });

  for (float const value : queue.read(values)) std::printf("%g\n", value);
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
