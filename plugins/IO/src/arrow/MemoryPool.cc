#include "plugins/IO/src/arrow/MemoryPool.h"

#include <algorithm>

#include "plugins/IO/src/files/HostPool.h"

namespace sluice::io {
  namespace {
    class PooledMemory final : public arrow::MemoryPool {
     public:
      explicit PooledMemory(std::int64_t largest_block) : largest_block_(largest_block) {}

      arrow::Status Allocate(std::int64_t size, std::int64_t alignment, std::uint8_t** data) override {
        if (size < 0 || size > largest_block_ || alignment > std::int64_t{pooled_alignment})
          return arrow::Status::Invalid("cannot allocate ", size, " bytes at a multiple of ", alignment);
        try {
          *data = static_cast<std::uint8_t*>(allocate_pooled(size));
        } catch (std::bad_alloc const&) {
          return arrow::Status::OutOfMemory("out of host memory: ", size, " bytes were asked for");
        }
        counts_.DidAllocateBytes(size);
        return {};
      }

      arrow::Status Reallocate(std::int64_t size, std::int64_t new_size, std::int64_t alignment,
                               std::uint8_t** data) override {
        std::uint8_t* moved = nullptr;
        ARROW_RETURN_NOT_OK(Allocate(new_size, alignment, &moved));
        std::copy_n(*data, std::min(size, new_size), moved);
        Free(std::exchange(*data, moved), size, alignment);
        return {};
      }

      void Free(std::uint8_t* data, std::int64_t size, std::int64_t) override {
        free_pooled(data, size);
        counts_.DidFreeBytes(size);
      }

      std::int64_t bytes_allocated() const override { return counts_.bytes_allocated(); }
      std::int64_t total_bytes_allocated() const override { return counts_.total_bytes_allocated(); }
      std::int64_t num_allocations() const override { return counts_.num_allocations(); }
      std::string backend_name() const override { return "sluice"; }

     private:
      std::int64_t largest_block_;
      arrow::internal::MemoryPoolStats counts_;
    };
  }  // namespace

  // Neither is ever destroyed, since a buffer may outlive any static object.

  arrow::MemoryPool* memory_pool() {
    static auto* const pool = new PooledMemory(INT64_MAX);
    return pool;
  }

  arrow::MemoryPool* refusing_pool() {
    static auto* const pool = new PooledMemory(0);
    return pool;
  }
}  // namespace sluice::io
