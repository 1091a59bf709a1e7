#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "HeterogeneousCore/Utilities/interface/Export.h"

struct ArrowArrayStream;

namespace sluice {
  /// A source that another runtime feeds with tables in memory, each of which it reads as one input.
  /// The first must have been fed before the job is made. Any one thread may feed it.
  class SLUICE_API ChunkSource {
   public:
    /// By name, the whole numbers that the feeder has repeated on each row of a chunk.
    using Repeated = std::map<std::string, std::uint64_t>;

    virtual ~ChunkSource() = default;

    /// Reads the stream to its end, and keeps its arrays. If their memory `may_change`, the source copies what it needs
    /// of them before it wants another chunk. Throws `Error` if the stream fails.
    /// A chunk without rows is one empty event if its number is among those `repeated`.
    virtual void feed(ArrowArrayStream& chunk, bool may_change, Repeated repeated) = 0;
    virtual void end_input() = 0;
    virtual bool wants_chunk() const = 0;

    /// Called on any thread when `wants_chunk` may have become true.
    std::function<void()> on_room;
    /// Whether a reader of any type gets all columns of numbers that have its rows, and not only those asked for.
    bool offers_all = false;
  };
}  // namespace sluice
