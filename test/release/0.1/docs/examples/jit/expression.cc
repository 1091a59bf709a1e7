#include <cstdio>

#include "HeterogeneousCore/Jit/interface/JitKernel.h"
#include "HeterogeneousCore/Launch/interface/Queue.h"

int main() try {
  using sluice::ColumnType;
  sluice::Queue queue(sluice::default_device());
  auto const x = queue.make<float>(3);
  auto const result = queue.make<float>(3);
  queue.upload(x, std::vector{1.0F, 4.0F, 9.0F});

  auto const kernel = sluice::JitKernel::from_expression("gain * sqrt(x)", {{"x", ColumnType::float32}},
                                                         {{"gain", ColumnType::float32}});
  kernel.launch(queue, x.size(), x, 2.5, result);

  for (float const value : queue.read(result)) std::printf("%g\n", value);
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
