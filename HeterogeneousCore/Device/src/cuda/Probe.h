#pragma once

namespace sluice::detail {
  /// Throws unless this build holds code that the current device can run.
  void probe_current_device();
}  // namespace sluice::detail
