#include "HeterogeneousCore/Memory/interface/ArenaResource.h"
#include "HeterogeneousCore/Memory/interface/BinningResource.h"
#include "HeterogeneousCore/Memory/interface/CachingResource.h"
#include "HeterogeneousCore/Memory/interface/DirectResource.h"
#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Memory/interface/StatisticsAdaptor.h"
#include "benchmarks/allocators/Contender.h"

namespace allocators {
  namespace {
    using namespace sluice;
    using Resource = std::shared_ptr<MemoryResource>;

    struct Way {
      void* allocate(std::size_t bytes) const { return resource->allocate(bytes, stream); }
      void deallocate(void* data, std::size_t bytes) const { resource->deallocate(data, bytes, stream); }

      Resource resource;
      Stream stream;
    };

    struct Counted {
      static constexpr bool keeps_memory = true;

      explicit Counted(Device device)
          : held(std::make_shared<StatisticsAdaptor>(std::make_shared<DirectResource>(device))) {}
      std::size_t held_bytes() const { return held->bytes().peak; }

      std::shared_ptr<StatisticsAdaptor> held;
    };

    /// One for each thread, as each queue and lane has.
    struct Caches : Counted {
      using Counted::Counted;
      Way for_stream(Stream const& stream) const { return {std::make_shared<CachingResource>(held), stream}; }
    };

    template <class Top, class... Beneath>
    struct Shared : Counted {
      explicit Shared(Device device) : Counted(device), top(held) {
        ((top = std::make_shared<Beneath>(top)), ...);
        top = std::make_shared<Top>(top);
      }
      Way for_stream(Stream const& stream) const { return {top, stream}; }

      Resource top;
    };
  }  // namespace

  std::vector<Contender> sluice_contenders(Device device) {
    return {contender<Caches>("Sluice, caching", device), contender<Shared<PoolResource>>("Sluice, pool", device),
            contender<Shared<ArenaResource>>("Sluice, arena", device),
            contender<Shared<BinningResource, PoolResource>>("Sluice, binning", device)};
  }
}  // namespace allocators
