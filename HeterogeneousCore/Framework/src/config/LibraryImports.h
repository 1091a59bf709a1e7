#pragma once

#include <initializer_list>
#include <string_view>

namespace sluice::detail {
  /// Whether the program or library that holds `address`, or a library that it links, may call one of these functions
  /// of Sluice's core. They are given by their mangled names. The answer is true if there is no telling.
  bool may_call_core(void const* address, std::initializer_list<std::string_view> functions);
}  // namespace sluice::detail
