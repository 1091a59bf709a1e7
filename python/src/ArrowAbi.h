#pragma once

#include <cstdint>

// The layouts and names that Arrow's C Data, C Stream and C Device interfaces fix.

namespace sluice::python {
  struct ArrowSchema {
    static constexpr std::int64_t nullable = 2;

    char const* format;
    char const* name;
    char const* metadata;
    std::int64_t flags;
    std::int64_t n_children;
    ArrowSchema** children;
    ArrowSchema* dictionary;
    void (*release)(ArrowSchema*);
    void* private_data;
  };

  struct ArrowArray {
    std::int64_t length;
    std::int64_t null_count;
    std::int64_t offset;
    std::int64_t n_buffers;
    std::int64_t n_children;
    void const** buffers;
    ArrowArray** children;
    ArrowArray* dictionary;
    void (*release)(ArrowArray*);
    void* private_data;
  };

  struct ArrowDeviceArray {
    ArrowArray array;
    std::int64_t device_id;
    std::int32_t device_type;
    void* sync_event;  ///< Points to a `cudaEvent_t`; null if the data are ready.
    std::int64_t reserved[3];
  };

  struct ArrowArrayStream {
    int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
    int (*get_next)(ArrowArrayStream*, ArrowArray*);
    char const* (*get_last_error)(ArrowArrayStream*);
    void (*release)(ArrowArrayStream*);
    void* private_data;
  };
}  // namespace sluice::python
