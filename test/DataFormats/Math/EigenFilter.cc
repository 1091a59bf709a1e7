#include "test/DataFormats/Math/EigenFilter.h"

namespace eigen_test {
  // Flattened, or the linker could give it the functions that nvcc made.
  [[gnu::flatten]] Answer filter_without_nvcc(Problem const& problem) { return filter(problem); }

  std::size_t size_of_mixed_without_nvcc() { return sizeof(Mixed); }
}  // namespace eigen_test
