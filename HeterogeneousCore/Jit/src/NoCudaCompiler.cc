#include "HeterogeneousCore/Jit/src/Compiler.h"

namespace sluice::detail {
  std::unique_ptr<Compiler> cuda_compiler(Program const&, int) {
    throw Unavailable("this build of Sluice has no CUDA");
  }
}  // namespace sluice::detail
