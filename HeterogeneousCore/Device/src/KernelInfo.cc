#include "HeterogeneousCore/Device/interface/detail/KernelInfo.h"

#include <string_view>

namespace sluice::detail {
  namespace {
    /// The first name in a compiler's spelling of a type or a function, without its scopes and template arguments.
    std::string_view bare_name(std::string_view name) {
      name = name.substr(0, name.find_first_of("<>,;]", 1));
      auto const scope = name.find_last_of(":&");
      return scope == std::string_view::npos ? name : name.substr(scope + 1);
    }

    std::string_view after(std::string_view text, std::string_view marker) {
      auto const at = text.find(marker);
      return at == std::string_view::npos ? "" : text.substr(at + marker.size());
    }
  }  // namespace

  std::string kernel_name(KernelInfo const& kernel) {
    if (kernel.name) return kernel.name;
    // Compilers spell it "... [with auto Kernel = {anonymous}::scale; ...]" or "... [Kernel = &scale]".
    auto const spelling = after(kernel.signature(), "Kernel = ");
    std::string name(bare_name(spelling));
    auto const line = after(spelling, "Lambda<");
    if (line.empty() || line.front() < '0' || line.front() > '9')
      return name == "call_functor" ? std::string(bare_name(after(spelling, "call_functor<"))) : name;
    auto const lambda = "lambda at line " + std::string(bare_name(line));
    return name == "call_functor" ? lambda : name + " with the " + lambda;
  }
}  // namespace sluice::detail
