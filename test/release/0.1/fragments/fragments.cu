// fragments BACKEND PART: checks one part of what the manual shows outside its example files. It writes files into the
// working directory. The parts are headers of one translation unit, since Sluice's own take the most time to compile.

#include <map>

#include "Blocks.h"
#include "Kernels.h"
#include "Memory.h"
#include "Modules.h"

int main(int, char** arguments) try {
  using namespace user;
  std::map<std::string, Backend> const backends{
      {"cpu", Backend::cpu}, {"emulated", Backend::emulated}, {"cuda", Backend::cuda}};
  std::map<std::string, void (*)(Device)> const parts{{"blocks", blocks},
                                                      {"modules", modules},
                                                      {"commands", commands},
                                                      {"algorithms", algorithms},
                                                      {"arrays", arrays},
                                                      {"math", math},
                                                      {"jit", jit},
                                                      {"devices", devices},
                                                      {"resources", resources},
                                                      {"containers", containers}};
  parts.at(arguments[2])(Device(backends.at(arguments[1]), 0));
  return failures == 0 ? 0 : 1;
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
