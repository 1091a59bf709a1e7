#include "HeterogeneousCore/Device/interface/detail/KernelInfo.h"

#include <string_view>

namespace sluice::detail {
  std::string kernel_name(KernelInfo const& kernel) {
    if (kernel.name) return kernel.name;
    // Compilers spell it "... [with auto Kernel = {anonymous}::scale; ...]" or "... [Kernel = &scale]".
    std::string_view name = kernel.signature();
    constexpr std::string_view marker = "Kernel = ";
    if (auto const at = name.find(marker); at != std::string_view::npos) name.remove_prefix(at + marker.size());
    name = name.substr(0, name.find_first_of("<;]", 1));
    if (auto const scope = name.find_last_of(":&"); scope != std::string_view::npos) name.remove_prefix(scope + 1);
    return std::string(name);
  }
}  // namespace sluice::detail
