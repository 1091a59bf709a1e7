#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Device/interface/Device.h"
#include "HeterogeneousCore/Framework/interface/Accumulator.h"
#include "HeterogeneousCore/Framework/interface/EventId.h"
#include "HeterogeneousCore/Framework/interface/LaneLocal.h"
#include "HeterogeneousCore/Framework/interface/Registration.h"
#include "HeterogeneousCore/Framework/interface/Shard.h"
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
    /// For a writer to store: Sluice's version, and the modules with their parameters, as JSON.
    std::string provenance;
    /// This runs one of the parts of `--resume` or MPI, in which a writer only formats.
    bool is_part = false;
    /// The share of the whole job's events that this shard or part has.
    Shard shard = {};
    /// Whether the events may come from more than one input, and so have the same numbers.
    bool has_several_inputs = false;
  };

  class BatchConsumer;
  class BatchProducer;
  class Consumer;
  class Producer;

  /// What sources, producers, consumers and writers have in common. A job has one object of each module to itself.
  ///
  /// A later job of the same `Pipeline` may take over a reusable object. A `Producer` or `Consumer` that overrides none
  /// of `open`, `close` and the run hooks is reusable. Another class says so with `static constexpr bool reusable =
  /// true`, and must then start afresh in each `open`, also after a job that failed and so did not close it.
  class SLUICE_API Module : public detail::PortOwner, private detail::NonCopyable {
   public:
    virtual ~Module() = default;

    /// The parameters are set: check them here. `sluice check` calls this too, so it touches no file or device.
    virtual void prepare() {}

    /// Before the first event.
    virtual void open(JobInfo const& /*job*/) {}

    /// A run is a stretch of events with the same `run`. This comes before the module sees its first event, while those
    /// of earlier runs may still be in flight; so what events need to know about their run belongs in conditions.
    virtual void begin_run(EventId const& /*first*/) {}

    /// After the run's last event has succeeded. Runs end in order, and no two hooks of a module run at once.
    virtual void end_run(EventId const& /*last*/) {}

    /// After the last event, and only if the job has succeeded.
    virtual void close() {}

    /// Whether a producer ever rejects an event, and so whether `only_if` can name it. The default is true if any code
    /// in its plugin, or in a library that the plugin links, calls `reject` or `keep_if`. So only a module that shares
    /// its plugin with a filter has reason to override it.
    virtual bool may_reject() const;

    /// About how long one thread of the `cpu` back end takes for the module's kernels, for each row that the source
    /// reads. `--backend auto` weighs that against the start of a GPU. Nothing says that the module wants a GPU if
    /// there is one, which is the default where its plugin makes native calls.
    virtual std::optional<double> cpu_nanoseconds_per_row() const;

   protected:
    template <class T>
    using Parameter = sluice::Parameter<T>;
    template <class T>
    using Input = sluice::Input<T>;
    template <class T>
    using HostInput = sluice::HostInput<T>;
    template <class T>
    using Output = sluice::Output<T>;
    template <class T>
    using HostOutput = sluice::HostOutput<T>;
    template <class T>
    using Optional = sluice::Optional<T>;
    template <class T>
    using List = sluice::List<T>;
    template <class T>
    using Accumulator = sluice::Accumulator<T>;
    template <class T>
    using HostAccumulator = sluice::HostAccumulator<T>;
    template <class T>
    using LaneLocal = sluice::LaneLocal<T>;
  };

  namespace detail {
    /// A job without run hooks or conditions saves its batches from lining up for them.
    template <class Type>
    concept WithoutRunHooks = std::is_same_v<decltype(&Type::begin_run), decltype(&Module::begin_run)> &&
                              std::is_same_v<decltype(&Type::end_run), decltype(&Module::end_run)>;

    template <class Type>
    concept WithoutHooks = WithoutRunHooks<Type> && std::is_same_v<decltype(&Type::open), decltype(&Module::open)> &&
                           std::is_same_v<decltype(&Type::close), decltype(&Module::close)>;

    template <class Type>
    concept SaysIfReusable = std::is_same_v<decltype(&Type::reusable), bool const*>;

    template <class Type>
    constexpr bool is_reusable_type() {
      if constexpr (SaysIfReusable<Type>)
        return Type::reusable;
      else
        return WithoutHooks<Type> && (std::is_base_of_v<Producer, Type> || std::is_base_of_v<Consumer, Type> ||
                                      std::is_base_of_v<BatchProducer, Type> || std::is_base_of_v<BatchConsumer, Type>);
    }

    template <class Type>
    Module* make_module() {
      Module* const made = new Type;
      made->may_have_run_hooks = !WithoutRunHooks<Type>;
      made->is_reusable = is_reusable_type<Type>();
      made->is_made_by_type = true;
      made->object_bytes = sizeof(Type);
      return made;
    }
  }  // namespace detail
}  // namespace sluice
