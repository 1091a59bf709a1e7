#pragma once

#include <functional>
#include <string>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"
#include "test/support/Backends.h"

namespace sluice::test {
  using Resource = std::shared_ptr<MemoryResource>;

  /// One of the resources that the common suite runs against.
  struct Recipe {
    std::string name;
    MemoryKind kind;
    /// Over `upstream`. One that has none of its own takes just its device, and puts `limit` on top.
    std::function<Resource(Resource const& upstream, std::size_t limit)> make;
    std::size_t largest_bytes = SIZE_MAX;
    bool is_thread_safe = true;
  };

  std::vector<Recipe> const& recipes();

  /// Builds a recipe over a limit, and checks at the end that it has given everything back.
  class Subject {
   public:
    Subject(Recipe const& recipe, Device device, std::size_t limit = SIZE_MAX);
    ~Subject();

    MemoryResource* operator->() const { return resource.get(); }

    Resource resource;

   private:
    Resource bottom_;
  };
}  // namespace sluice::test

/// Declares `backend`, `device` and `recipe`, and runs the rest of the test once for each.
#define FOR_EACH_RESOURCE                                                                                 \
  FOR_EACH_BACKEND;                                                                                       \
  ::sluice::Device const device(backend);                                                                 \
  auto const& recipe = ::sluice::test::recipes()[GENERATE(range(0UL, ::sluice::test::recipes().size()))]; \
  INFO("of " << recipe.name << ", " << ::sluice::name_of(recipe.kind))
