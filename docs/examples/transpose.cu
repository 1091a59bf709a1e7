#include <cstdio>
#include <vector>

#include "DataFormats/Array/interface/DeviceMdSpan.h"
#include "HeterogeneousCore/Launch/interface/Queue.h"

namespace {
  using sluice::Dims, sluice::MdView;

  SLUICE_KERNEL void transpose(sluice::Index2 at, MdView<float const, Dims<2>> in, MdView<float, Dims<2>> out) {
    out(at.y, at.x) = in(at.x, at.y);
  }
}  // namespace

int main() try {
  sluice::Queue queue(sluice::default_device());
  auto in = queue.make<float>(6);
  auto out = queue.make<float>(6);
  queue.upload(in, std::vector<float>{1, 2, 3, 4, 5, 6});
  queue.launch<transpose>({2, 3}, sluice::mdspan(in, 2, 3), sluice::mdspan(out, 3, 2));
  for (float const value : queue.read(out)) std::printf("%g\n", value);
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
