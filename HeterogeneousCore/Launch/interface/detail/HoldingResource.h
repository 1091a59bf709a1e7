#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Launch/interface/detail/Arena.h"
#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice::detail {
  /// Keeps freed blocks from their resource while the commands that use them are recorded but not yet issued.
  class SLUICE_API HoldingResource final : public MemoryResource {
   public:
    explicit HoldingResource(std::shared_ptr<MemoryResource> upstream);

    /// From now on, blocks freed on that stream are held. Others, such as a native call's temporary memory, are not.
    void hold(Stream const& stream) { held_stream_ = stream.id(); }

    /// No command recorded from now on will be placed before the last use of the blocks freed so far, so `acquire`
    /// may hand them out again. Returns those that this is new for.
    std::span<Slab const> seal();

    /// A sealed block of about that size, or else a new one. Free it with the size that it comes with.
    Slab acquire(std::size_t bytes, Stream const& stream);

    /// Passes the held blocks on. All their commands must have been issued or dropped.
    void flush(Stream const& stream) noexcept;

    /// Flushes, and holds no more.
    void stop_holding(Stream const& stream) noexcept;

    void open_desk(Stream const& stream);

    /// So many blocks will not be freed here, but come back through the desk. It frees them when a batch has ended.
    std::shared_ptr<LoanDesk> const& hand_over(std::size_t blocks) noexcept;

    /// For the owner's last call, if it may have lent anything.
    void close_desk() noexcept;

    /// An arena will ask for larger slabs from now on, so those of so many bytes are dead weight in a cache.
    void note_outgrown(std::size_t bytes) { outgrown_bytes_ += bytes; }

    /// Whether that is worth emptying the cache for, whose other blocks must then be allocated anew.
    bool take_outgrown() {
      constexpr std::size_t tolerated_bytes = std::size_t{1} << 20;
      return outgrown_bytes_ > tolerated_bytes && std::exchange(outgrown_bytes_, 0) > 0;
    }

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;

    std::shared_ptr<MemoryResource> upstream_;
    std::shared_ptr<LoanDesk> desk_;
    std::vector<Slab> held_;  ///< The sealed ones first.
    std::size_t sealed_ = 0;
    std::size_t blocks_from_upstream_ = 0;
    std::optional<std::uint64_t> held_stream_;
    std::size_t outgrown_bytes_ = 0;
  };
}  // namespace sluice::detail
