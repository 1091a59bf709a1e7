#include "HeterogeneousCore/Launch/src/watch/MemoryMap.h"

#include <fmt/format.h>
#include <link.h>

#include <algorithm>

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Device/src/emulated/EmulatedState.h"

namespace sluice::detail {
  namespace {
    constexpr std::uintptr_t page_bytes = 4096;

    struct Search {
      std::uintptr_t address;
      Segment constants = {};  ///< If they hold it.
      Segment variables = {};  ///< Of the library that holds it.
    };

    Search search_libraries(std::uintptr_t address) {
      Search search{address};
      auto const look_in = [](dl_phdr_info* library, std::size_t, void* state) {
        Search found{static_cast<Search*>(state)->address};
        bool is_here = false;
        for (auto const& header : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
          if (header.p_type != PT_LOAD && header.p_type != PT_GNU_RELRO) continue;
          auto const begin = library->dlpi_addr + header.p_vaddr;
          Segment const segment{begin, begin + header.p_memsz};
          is_here |= segment.holds(found.address);
          if ((header.p_flags & PF_W) != 0) {
            found.variables = segment;
          } else if (segment.holds(found.address)) {
            found.constants = segment;
          }
        }
        if (is_here) *static_cast<Search*>(state) = found;
        return is_here ? 1 : 0;
      };
      ::dl_iterate_phdr(look_in, &search);
      return search;
    }

    bool serves(Region const& region, Index event) {
      return region.event == event || region.event == Region::any_event || event == Region::any_event;
    }
  }  // namespace

  Segment variables_beside(void const* address) {
    return search_libraries(reinterpret_cast<std::uintptr_t>(address)).variables;
  }

  std::string describe(Region const& region) {
    using Role = Region::Role;
    if (region.role == Role::scratch) return "scratch memory";
    if (region.role == Role::shared) return "the team's shared memory";
    if (region.role == Role::constant) return "a constant";
    if (region.role == Role::other) return "device memory";
    auto const name = fmt::format("{} '{}'", region.role == Role::input ? "input" : "output", region.product);
    return region.column.empty() ? name : fmt::format("column '{}' of {}", region.column, name);
  }

  std::string describe_miss(Region const& region, std::uintptr_t address) {
    return fmt::format("byte {} of {}, which has {} bytes", static_cast<std::intptr_t>(address - region.begin),
                       describe(region), region.end - region.begin);
  }

  Region* MemoryMap::add(Region region) {
    if (region.begin == region.end) return nullptr;
    Index const event = region.event;
    auto const [place, is_new] = regions_.try_emplace(region.begin, std::move(region));
    if (!is_new && place->second.event != event) place->second.event = Region::any_event;
    return is_new ? &place->second : nullptr;
  }

  Region* MemoryMap::find(std::uintptr_t address) {
    auto const next = regions_.upper_bound(address);
    return next != regions_.begin() && std::prev(next)->second.holds(address, 1) ? &std::prev(next)->second : nullptr;
  }

  std::uintptr_t MemoryMap::end_of_block(std::uintptr_t address) const {
    auto const room = device_.impl().bytes_to_end_of_block(reinterpret_cast<void const*>(address));
    return room == 0 ? 0 : address + room;
  }

  Region const* MemoryMap::missed(std::uintptr_t address, Index event) const {
    auto const block = end_of_block(address);
    Region const* nearest = nullptr;
    auto least = UINTPTR_MAX;
    for (auto const& [begin, region] : regions_) {
      if (region.role == Region::Role::other || region.role == Region::Role::constant || !serves(region, event))
        continue;
      auto const distance = address < begin ? begin - address : address - region.end;
      if (distance >= least || (block == 0 ? distance >= EmulatedState::margin_bytes : end_of_block(begin) != block))
        continue;
      least = distance;
      nearest = &region;
    }
    return nearest;
  }

  Region* MemoryMap::admit(std::uintptr_t address, Index event) {
    auto* const known = find(address);
    if (known && serves(*known, event)) return known;
    auto const next = regions_.upper_bound(address);
    auto const block = end_of_block(address);
    auto const shares_block = [&](auto place) {
      return place->second.role != Region::Role::other && end_of_block(place->first) == block;
    };
    // Each column and each module's scratch memory has blocks to itself, so the rest of those is out of bounds.
    bool const is_stray = known || (block != 0 && event != Region::any_event &&
                                    ((next != regions_.end() && shares_block(next)) ||
                                     (next != regions_.begin() && shares_block(std::prev(next)))));
    if (block != 0 && !is_stray) {
      auto const begin =
          std::max(address - address % block_alignment, next == regions_.begin() ? 0 : std::prev(next)->second.end);
      auto const end = std::min({begin + page_bytes, block, next == regions_.end() ? block : next->first});
      return add({reinterpret_cast<void const*>(begin), end - begin, Region::Role::other});
    }
    if (auto const constants = search_libraries(address).constants; constants.holds(address)) {
      return add(
          {reinterpret_cast<void const*>(constants.begin), constants.end - constants.begin, Region::Role::constant});
    }
    return nullptr;
  }

  std::pair<Finding::Kind, std::string> MemoryMap::why_refused(std::uintptr_t address, Index event) {
    if (auto const* const known = find(address); known && known->role == Region::Role::scratch) {
      return {Finding::Kind::state, "the scratch memory of another event, which has gone; make it anew for each"};
    }
    if (auto const* const near = missed(address, event)) return {Finding::Kind::bounds, describe_miss(*near, address)};
    if (address < page_bytes) return {Finding::Kind::bounds, "through a null pointer"};
    if (end_of_block(address) != 0) return {Finding::Kind::bounds, "outside this event's memory"};
    return {Finding::Kind::host_memory,
            "memory of the host, which a GPU cannot reach; pass the values themselves, or `upload` them"};
  }
}  // namespace sluice::detail
