#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Device/interface/Device.h"
#include "HeterogeneousCore/Framework/interface/Ports.h"
#include "HeterogeneousCore/Framework/interface/Registration.h"
#include "HeterogeneousCore/Table/interface/DeclareTable.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  struct JobInfo {
    /// The first of the job's devices.
    Device device;
    int threads;
    /// The job stops after this many events.
    std::optional<std::uint64_t> events;
    /// The source's parameter `files`, if it has one.
    std::vector<std::string> inputs;
  };

  /// What sources, producers, consumers and writers have in common. A job makes one object of each module.
  class SLUICE_API Module : public detail::PortOwner, private detail::Pinned {
   public:
    virtual ~Module() = default;

    /// The parameters are set: check them here. `sluice check` calls this too, so it touches no file or device.
    virtual void prepare() {}

    /// Before the first event.
    virtual void open(JobInfo const& /*job*/) {}

    /// After the last event, and only if the job has succeeded.
    virtual void close() {}

   protected:
    template <class T>
    using Parameter = sluice::Parameter<T>;
    template <class Declared>
    using Input = sluice::Input<Declared>;
    template <class Declared>
    using HostInput = sluice::HostInput<Declared>;
    template <class Declared>
    using Output = sluice::Output<Declared>;
    template <class Declared>
    using HostOutput = sluice::HostOutput<Declared>;
  };
}  // namespace sluice
