// Run it with the plugin's folder in SLUICE_PLUGIN_PATH.

#include <cstdio>

#include "HeterogeneousCore/Framework/interface/Harness.h"
#include "Products.h"

int main() try {
  sluice::Harness harness("Unpack");
  harness.make<RawWord[]>("words", 1)[0] = {.channel = 1, .adc = 50};
  auto pedestals = harness.make<Pedestals>("pedestals", 2);
  pedestals.pedestal[0] = 10;
  pedestals.pedestal[1] = 12;
  harness.run(sluice::Backend::emulated);
  return harness.get<Digis>("digis").charge[0] == 38 ? 0 : 1;
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
