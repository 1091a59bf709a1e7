#pragma once

#include <cstddef>
#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Index.h"
#include "HeterogeneousCore/Utilities/interface/Export.h"

// What the watched build of a kernel tells the watcher, beside the accesses that the compiler reports by itself.
namespace sluice::detail::watch {
  /// An element of a launch starts, or a team.
  SLUICE_API void begin_item(Index item) noexcept;

  /// A team's barrier, behind which that many elements run side by side.
  SLUICE_API void begin_phase(Index elements) noexcept;
  SLUICE_API void end_phase() noexcept;

  /// The stack above `frame` belongs to the whole team, until `leave_element`.
  SLUICE_API void enter_element(Index element, void const* frame) noexcept;
  SLUICE_API void leave_element() noexcept;

  /// Unwritten memory for the present team.
  SLUICE_API void* shared_memory(std::size_t bytes);

  [[noreturn]] SLUICE_API void out_of_bounds(Index index, Index size);

  /// Returns what an atomic has given. Being `const`, the call is compiled only where that value is used.
  [[gnu::const]] SLUICE_API std::uint64_t use_of_atomic(std::uint64_t before) noexcept;

  /// A function of the C library was called with a float, for which g++ and nvcc choose different overloads.
  SLUICE_API void unqualified_call(char const* function) noexcept;
}  // namespace sluice::detail::watch
