#include "HeterogeneousCore/Launch/interface/detail/AlgorithmSupport.h"

#include <algorithm>
#include <cstdint>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  void check_bytes_apart(char const* algorithm, void const* in, std::size_t in_bytes, void const* out,
                         std::size_t out_bytes) {
    auto const in_begin = reinterpret_cast<std::uintptr_t>(in);
    auto const out_begin = reinterpret_cast<std::uintptr_t>(out);
    if (std::max(in_begin, out_begin) < std::min(in_begin + in_bytes, out_begin + out_bytes)) {
      throw Error("{} cannot work in place; give it an output that does not overlap its input", algorithm);
    }
  }
}  // namespace sluice::detail
