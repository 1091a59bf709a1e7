#include "test/HeterogeneousCore/Memory/Recipes.h"

#include "HeterogeneousCore/Memory/interface/AlignedAdaptor.h"
#include "HeterogeneousCore/Memory/interface/ArenaResource.h"
#include "HeterogeneousCore/Memory/interface/AsyncResource.h"
#include "HeterogeneousCore/Memory/interface/BinningResource.h"
#include "HeterogeneousCore/Memory/interface/CachingResource.h"
#include "HeterogeneousCore/Memory/interface/CallbackResource.h"
#include "HeterogeneousCore/Memory/interface/FailureCallbackAdaptor.h"
#include "HeterogeneousCore/Memory/interface/LimitingAdaptor.h"
#include "HeterogeneousCore/Memory/interface/LoggingAdaptor.h"
#include "HeterogeneousCore/Memory/interface/ManagedResource.h"
#include "HeterogeneousCore/Memory/interface/PinnedResource.h"
#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Memory/interface/StatisticsAdaptor.h"
#include "HeterogeneousCore/Memory/interface/ThreadSafeAdaptor.h"
#include "HeterogeneousCore/Memory/interface/TrackingAdaptor.h"

namespace sluice::test {
  namespace {
    template <class Type, class... Args>
    auto over(Args... args) {
      return
          [=](Resource const& upstream, std::size_t) -> Resource { return std::make_shared<Type>(upstream, args...); };
    }

    template <class Type, class... Args>
    auto alone(Args... args) {
      return [=](Resource const& upstream, std::size_t limit) -> Resource {
        return std::make_shared<LimitingAdaptor>(std::make_shared<Type>(upstream->device(), args...), limit);
      };
    }

    /// Over a pool, which unlike the direct resource does not wait, and so shows whether streams are passed on.
    template <class Type, class... Args>
    auto over_pool(Args... args) {
      return [=](Resource const& upstream, std::size_t) -> Resource {
        return std::make_shared<Type>(std::make_shared<PoolResource>(upstream), args...);
      };
    }

    Resource callback(Resource const& upstream, std::size_t) {
      auto const pool = std::make_shared<PoolResource>(upstream);
      return std::make_shared<CallbackResource>(
          pool->device(), pool->kind(), [=](std::size_t bytes, Stream const& on) { return pool->allocate(bytes, on); },
          [=](void* data, std::size_t bytes, Stream const& on) { pool->deallocate(data, bytes, on); });
    }

    Resource shared_cache(Resource const& upstream, std::size_t limit) {
      return std::make_shared<ThreadSafeAdaptor>(over_pool<CachingResource>()(upstream, limit));
    }

    Resource pool_over_async(Resource const& upstream, std::size_t limit) {
      return std::make_shared<PoolResource>(alone<AsyncResource>()(upstream, limit));
    }

    std::vector<Recipe> make_recipes() {
      constexpr std::size_t fixed_bytes = 256 << 10;
      std::vector<Recipe> all{{"direct", MemoryKind::device, alone<DirectResource>()},
                              {"pinned", MemoryKind::pinned, alone<PinnedResource>()},
                              {"managed", MemoryKind::device, alone<ManagedResource>()},
                              {"async", MemoryKind::device, alone<AsyncResource>()},
                              {"async that keeps nothing", MemoryKind::device, alone<AsyncResource>(0UL)},
                              {"pool over async", MemoryKind::device, pool_over_async},
                              {"callback", MemoryKind::device, callback},
                              {"statistics", MemoryKind::device, over_pool<StatisticsAdaptor>()},
                              {"tracking", MemoryKind::device, over_pool<TrackingAdaptor>()},
                              {"logging", MemoryKind::device, over_pool<LoggingAdaptor>("/dev/null")},
                              {"limiting", MemoryKind::device, over_pool<LimitingAdaptor>(SIZE_MAX)},
                              {"aligned", MemoryKind::device, over_pool<AlignedAdaptor>(4096UL, 1000UL)},
                              {"failure callback", MemoryKind::device,
                               over_pool<FailureCallbackAdaptor>([](std::size_t) { return false; })}};
      for (auto const kind : {MemoryKind::device, MemoryKind::pinned}) {
        all.push_back({"caching", kind, over<CachingResource>(), SIZE_MAX, false});
        all.push_back({"thread-safe cache", kind, shared_cache});
        all.push_back({"pool", kind, over<PoolResource>(1UL << 20)});
        all.push_back({"arena", kind, over<ArenaResource>()});
        all.push_back({"fixed-size", kind, over<FixedSizeResource>(fixed_bytes, 5UL), fixed_bytes});
        all.push_back({"binning", kind, over_pool<BinningResource>()});
      }
      return all;
    }
  }  // namespace

  std::vector<Recipe> const& recipes() {
    static auto const all = make_recipes();
    return all;
  }

  Subject::Subject(Recipe const& recipe, Device device, std::size_t limit)
      : bottom_(std::make_shared<LimitingAdaptor>(std::make_shared<DirectResource>(device, recipe.kind), limit)) {
    resource = recipe.make(bottom_, limit);
  }

  Subject::~Subject() {
    resource.reset();
    CHECK(static_cast<LimitingAdaptor const&>(*bottom_).live_bytes() == 0);
  }
}  // namespace sluice::test
