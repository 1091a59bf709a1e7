#include "HeterogeneousCore/Launch/interface/Finding.h"

#include <fmt/format.h>

#include <array>

namespace sluice {
  std::string_view name_of(Finding::Kind kind) {
    constexpr std::array names{"race", "host memory", "bounds", "unwritten", "state", "order", "bits"};
    return names.at(static_cast<std::size_t>(kind));
  }

  std::string describe(Finding const& finding) {
    auto text = finding.file.empty() ? "" : fmt::format("{}:{}: ", finding.file, finding.line);
    text += fmt::format("{}: module '{}'", name_of(finding.kind), finding.module);
    if (!finding.kernel.empty()) text += fmt::format(", kernel '{}'", finding.kernel);
    if (!finding.event.empty()) text += ", " + finding.event;
    return text + ": " + finding.message;
  }
}  // namespace sluice
