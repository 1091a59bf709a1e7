// Moves Arrow's C structures in and out of capsules. Python describes each array as a tuple, and knows their meaning.

#include <arrow/c/abi.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "HeterogeneousCore/Device/interface/detail/Interop.h"
#include "python/src/Bindings.h"

namespace sluice::python {
  namespace {
    template <class Struct>
    void release(Struct& value) {
      if (value.release) value.release(&value);
    }

    /// A structure that a consumer may have moved out.
    template <class Struct>
    struct Owned {
      Owned() = default;
      Owned(Owned const&) = delete;
      Owned& operator=(Owned const&) = delete;
      ~Owned() { release(value); }

      Struct value{};
    };

    template <class Struct>
    struct Private {
      explicit Private(std::size_t child_count) : children(child_count) {
        for (auto& child : children) child_pointers.push_back(&child.value);
      }

      void attach(Struct& to) {
        to.n_children = std::ssize(children);
        to.children = child_pointers.data();
        to.private_data = this;
        to.release = [](Struct* self) {
          delete static_cast<Private*>(self->private_data);
          self->release = nullptr;
        };
      }

      std::vector<Owned<Struct>> children;
      std::vector<Struct*> child_pointers;
      std::string format;
      std::string name;
      std::vector<std::shared_ptr<void>> kept;
      std::vector<void const*> buffers;
      void* event = nullptr;
    };

    /// A node is (format, name, length, buffers, children). Each buffer is an array or None.
    void describe(nb::handle node, ArrowSchema& schema, ArrowArray& array) {
      auto const children = nb::cast<std::vector<nb::object>>(node[4]);
      auto* const of_schema = new Private<ArrowSchema>(children.size());
      of_schema->attach(schema);
      auto* const of_array = new Private<ArrowArray>(children.size());
      of_array->attach(array);
      schema.format = (of_schema->format = nb::cast<std::string>(node[0])).c_str();
      schema.name = (of_schema->name = nb::cast<std::string>(node[1])).c_str();
      schema.flags = ARROW_FLAG_NULLABLE;
      array.length = nb::cast<std::int64_t>(node[2]);
      for (auto const& buffer : nb::cast<std::vector<std::optional<AnyArray>>>(node[3])) {
        of_array->buffers.push_back(buffer ? buffer->data() : nullptr);
        if (!buffer) continue;
        buffer->storage->note_host_export();
        of_array->kept.push_back(buffer->storage);
      }
      array.n_buffers = std::ssize(of_array->buffers);
      array.buffers = of_array->buffers.data();
      array.null_count = array.buffers[0] ? -1 : 0;  // -1 leaves the count to the consumer.
      for (std::size_t i = 0; i < children.size(); ++i) describe(children[i], *schema.children[i], *array.children[i]);
    }

    /// The buffers must be ready in the device's current stream.
    nb::tuple to_arrow(nb::handle node, Device device, bool with_device) {
      auto* const schema = new ArrowSchema{};
      nb::capsule const schema_capsule(schema, "arrow_schema", [](void* held) noexcept {
        release(*static_cast<ArrowSchema*>(held));
        delete static_cast<ArrowSchema*>(held);
      });
      // A device array starts with a plain one.
      auto* const array = new ArrowDeviceArray{};
      nb::capsule const array_capsule(array, with_device ? "arrow_device_array" : "arrow_array",
                                      [](void* held) noexcept {
                                        release(static_cast<ArrowDeviceArray*>(held)->array);
                                        delete static_cast<ArrowDeviceArray*>(held);
                                      });
      describe(node, *schema, array->array);
      array->device_type = code_of(device);
      array->device_id = array->device_type == ARROW_DEVICE_CPU ? -1 : device.index();
      if (array->device_type == ARROW_DEVICE_CUDA) {
        auto& own = *static_cast<Private<ArrowArray>*>(array->array.private_data);
        own.event = own.kept.emplace_back(detail::record_cuda_event(current_stream(device))).get();
        array->sync_event = static_cast<void*>(&own.event);
      }
      return nb::make_tuple(schema_capsule, array_capsule);
    }

    template <class Struct>
    Struct& content(nb::handle capsule, char const* name) {
      auto* const held = static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), name));
      if (!held) throw nb::python_error();
      return *held;
    }

    /// A dictionary has the format of its indices, which must not pass for its values.
    char const* format_of(ArrowSchema const& schema) { return schema.dictionary ? "dictionary" : schema.format; }
    char const* name_of(ArrowSchema const& schema) { return schema.name ? schema.name : ""; }

    /// (format, name, length, offset, null count, addresses of the buffers, children)
    nb::tuple read_node(ArrowSchema const& schema, ArrowArray const& array) {
      if (!schema.release || !array.release || schema.n_children != array.n_children) {
        throw ValueError("the Arrow array has been released, or does not match its schema");
      }
      nb::list buffers;
      for (std::int64_t i = 0; i < array.n_buffers; ++i)
        buffers.append(reinterpret_cast<std::uintptr_t>(array.buffers[i]));
      nb::list children;
      for (std::int64_t i = 0; i < array.n_children; ++i)
        children.append(read_node(*schema.children[i], *array.children[i]));
      return nb::make_tuple(format_of(schema), name_of(schema), array.length, array.offset, array.null_count, buffers,
                            children);
    }

    nb::tuple empty_node(ArrowSchema const& schema) {
      nb::list children;
      for (std::int64_t i = 0; i < schema.n_children; ++i) children.append(empty_node(*schema.children[i]));
      return nb::make_tuple(format_of(schema), name_of(schema), 0, 0, 0, nb::make_tuple(0, 0), children);
    }

    /// (node, device, owner). The array is moved into the owner.
    nb::tuple take(ArrowSchema const& schema, ArrowArray& array, Device device) {
      auto* const taken = new Owned<ArrowArray>;
      taken->value = array;
      array.release = nullptr;
      nb::capsule const owner(taken, [](void* held) noexcept { delete static_cast<Owned<ArrowArray>*>(held); });
      return nb::make_tuple(read_node(schema, taken->value), device, owner);
    }

    nb::tuple from_arrow(nb::handle schema_capsule, nb::handle array_capsule) {
      auto const& schema = content<ArrowSchema>(schema_capsule, "arrow_schema");
      if (PyCapsule_IsValid(array_capsule.ptr(), "arrow_array")) {
        return take(schema, content<ArrowArray>(array_capsule, "arrow_array"), Device::host());
      }
      auto& array = content<ArrowDeviceArray>(array_capsule, "arrow_device_array");
      auto const device = device_of_code(array.device_type, array.device_id);
      if (array.array.release && array.sync_event && array.device_type != ARROW_DEVICE_CPU) {
        auto const gpu = device_of_code(ARROW_DEVICE_CUDA, max<std::int64_t>(array.device_id, 0));
        detail::wait_for_cuda_event(current_stream(gpu), *static_cast<void**>(array.sync_event));
        if (gpu != device) current_stream(gpu).wait();  // The host is about to read pinned memory.
      }
      return take(schema, array.array, device);
    }

    /// One entry for each chunk. Without any, the schema alone is told by an array of no rows.
    nb::list from_arrow_stream(nb::handle capsule) {
      auto& stream = content<ArrowArrayStream>(capsule, "arrow_array_stream");
      if (!stream.release) throw ValueError("the Arrow stream has been released");
      auto const check = [&](int status) {
        if (status == 0) return;
        auto const* const cause = stream.get_last_error(&stream);
        throw Error("the Arrow stream failed: {}", cause ? cause : "it gives no cause");
      };
      Owned<ArrowSchema> schema;
      check(stream.get_schema(&stream, &schema.value));
      nb::list chunks;
      while (true) {
        Owned<ArrowArray> chunk;
        check(stream.get_next(&stream, &chunk.value));
        if (!chunk.value.release) break;
        chunks.append(take(schema.value, chunk.value, Device::host()));
      }
      if (chunks.empty()) chunks.append(nb::make_tuple(empty_node(schema.value), Device::host(), nb::none()));
      return chunks;
    }
  }  // namespace

  void bind_arrow(nb::module_& module) {
    module.def("to_arrow", &to_arrow);
    module.def("from_arrow", &from_arrow);
    module.def("from_arrow_stream", &from_arrow_stream);
  }
}  // namespace sluice::python
