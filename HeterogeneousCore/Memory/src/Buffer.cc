#include "HeterogeneousCore/Memory/interface/Buffer.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  void throw_bad_size(std::int64_t size) {
    throw Error("a size of {} was asked for; it must be from 0 to {}", size, max_index);
  }

  void throw_bad_subspan(Index first, Index count, Index capacity) {
    throw Error("{} elements from index {} were asked for, of a span that holds {}", count, first, capacity);
  }

  void throw_larger_size(Extent asked, Extent held) {
    char const* const reason = "it gives with_size too large a size";
    throw Error("`with_size` was given a capacity of {}, but the span holds {}",
                Overflow::of_one(asked, reason).capacity(), Overflow::of_one(held, reason).capacity());
  }

  void check_resource(MemoryResource const& resource, MemoryKind kind, Stream const& stream) {
    if (resource.kind() != kind) {
      throw Error("the resource gives no {} memory", name_of(kind));
    }
    if (resource.device() != stream.device()) throw Error("the resource and the stream belong to different devices");
  }
}  // namespace sluice::detail
