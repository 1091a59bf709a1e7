#include "HeterogeneousCore/Jit/src/Compiler.h"

namespace sluice::detail {
  std::unique_ptr<Compiler> device_compiler(Program const&, std::string const&) {
    throw Unavailable("this build of Sluice has no CUDA");
  }

  std::vector<std::string> built_architectures() { return {""}; }
}  // namespace sluice::detail
