#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sluice::detail {
  bool is_ptx(std::string_view text);

  struct PtxFunction {
    std::string name;
    int result_bits;  ///< 0 if it returns nothing.
    std::vector<int> parameter_bits;
  };

  /// The device functions that other code can call.
  std::vector<PtxFunction> visible_functions(std::string_view ptx);
}  // namespace sluice::detail
