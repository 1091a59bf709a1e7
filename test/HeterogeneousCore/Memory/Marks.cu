#include "test/HeterogeneousCore/Memory/Marks.h"

namespace sluice::test {
  namespace {
    constexpr Index places = 8;

    /// From the first byte to the last.
    SLUICE_KERNEL std::size_t place(Index i, std::size_t bytes) { return (bytes - 1) * i / (places - 1); }

    SLUICE_KERNEL void write_mark(Index i, Marker::Block block) {
      static_cast<std::uint8_t*>(block.data)[place(i, block.bytes)] = block.mark;
    }

    SLUICE_KERNEL void check_mark(Index i, Marker::Block block, int* overwritten) {
      if (static_cast<std::uint8_t*>(block.data)[place(i, block.bytes)] != block.mark) atomic_add(*overwritten, 1);
    }

    SLUICE_KERNEL void spin(Index, int* counter) {
      while (atomic_add(*counter, 1) % 4096 != 4095) {
      }
    }
  }  // namespace

  Marker::Marker(Device device) : queue(device), counts_(queue.make<int>(2)) { queue.fill(counts_, 0); }

  Marker::Block Marker::allocate(MemoryResource& resource, std::size_t bytes, std::uint8_t mark) {
    Block const block{resource.allocate(bytes, queue.stream()), bytes, mark};
    if (resource.kind() == MemoryKind::pinned) {
      for (Index i = 0; i < places; ++i) write_mark(i, block);
    } else {
      queue.launch<write_mark>(places, block);
    }
    return block;
  }

  void Marker::free(MemoryResource& resource, Block const& block) {
    queue.launch<check_mark>(places, block, counts_);
    resource.deallocate(block.data, block.bytes, queue.stream());
  }

  void Marker::stall() {
    if (queue.device().capabilities().runs_device_code) queue.launch<spin>(1, counts_.subspan(1, 1));
  }

  int Marker::overwritten() { return queue.read(counts_).front(); }
}  // namespace sluice::test
