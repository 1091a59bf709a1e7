#pragma once

#include <map>
#include <string>

#include "HeterogeneousCore/Device/interface/Device.h"
#include "HeterogeneousCore/Launch/interface/Finding.h"
#include "HeterogeneousCore/Launch/src/watch/Region.h"

namespace sluice::detail {
  /// A loaded segment of a program or a library.
  struct Segment {
    bool holds(std::uintptr_t address) const { return address >= begin && address < end; }

    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
  };

  /// The static variables of the library that holds that address.
  Segment variables_beside(void const* address);

  /// Like "column 'x' of input 'hits'".
  std::string describe(Region const& region);

  /// Like "byte 40 of scratch memory, which has 40 bytes".
  std::string describe_miss(Region const& region, std::uintptr_t address);

  /// The memory that one module may use for one batch.
  class MemoryMap {
   public:
    explicit MemoryMap(Device device) : device_(device) {}

    /// Null if it is empty, or is there already. What several events have serves any.
    Region* add(Region region);
    void clear() { regions_.clear(); }

    /// Null if none has been added that holds it.
    Region* find(std::uintptr_t address);

    /// The region in which that event may use the address, or null.
    Region* admit(std::uintptr_t address, Index event);
    /// For an address that has none: the kind of mistake, and what the kernel has reached.
    std::pair<Finding::Kind, std::string> why_refused(std::uintptr_t address, Index event);

    template <class F>
    void for_each(F f) {
      for (auto& [begin, region] : regions_) f(region);
    }

   private:
    /// 0 unless it is device memory.
    std::uintptr_t end_of_block(std::uintptr_t address) const;
    /// The region that an address outside all of them has missed, if any.
    Region const* missed(std::uintptr_t address, Index event) const;

    Device device_;
    std::map<std::uintptr_t, Region> regions_;
  };
}  // namespace sluice::detail
