#pragma once

#include <functional>
#include <string>

#include "HeterogeneousCore/Framework/interface/BatchContext.h"

// For a source or a writer that can do its work on the device. Its ports are declared for the host, and move to the
// device if it chooses so. It is asked before `open`. Not for users.

namespace sluice::detail {
  struct SLUICE_API DeviceSource {
    virtual ~DeviceSource() = default;

    virtual bool choose_device(Device device, bool is_read_on_host) = 0;

    /// After that choice: what the default of `batch_bytes` should be at least.
    virtual std::size_t wanted_batch_bytes() const = 0;

    /// Makes the outputs, after `Claim::fill` has said which events these are.
    virtual void load(BatchContext& batch) const = 0;
  };

  struct SLUICE_API DeviceWriter {
    using Formatter = std::function<void(ScopedContext const&, std::string& bytes)>;

    virtual ~DeviceWriter() = default;

    virtual bool choose_device(Device device) = 0;

    /// What it returns takes the place of `Writer::format`, once its commands have run.
    virtual Formatter encode(BatchContext& batch) const = 0;
  };
}  // namespace sluice::detail
