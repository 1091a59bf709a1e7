#include "python/src/KernelCall.h"

#include <algorithm>

#include "python/src/BorrowedQueue.h"

namespace sluice::python {
  namespace {
    Index element_count(Shape const& shape) {
      auto const size = Layout::contiguous(shape).size();
      if (size > max_index) throw ValueError("an array has {} elements, and the limit is {}", size, max_index);
      return static_cast<Index>(size);
    }

    std::string device_name(Device device) {
      return device.capabilities().is_host ? "cpu" : fmt::format("{}:{}", name_of(device.backend()), device.index());
    }
  }  // namespace

  ColumnType number_type(DType const& type) {
    if (!type.column) throw ValueError("compiled code does not take {}", type.name);
    return *type.column;
  }

  Shape KernelCall::broadcast() {
    Shape shape;
    for (auto const& input : inputs) {
      while (shape.rank < input.layout.rank()) shape.push_back(1);
    }
    for (auto const& input : inputs) {
      auto const& own = input.layout.shape;
      for (int axis = 0; axis < own.rank; ++axis) {
        auto& length = shape[shape.rank - own.rank + axis];
        if (length != 1 && own[axis] != 1 && own[axis] != length) {
          throw ValueError("an array of the shape {} cannot be broadcast together with the shape {}",
                           detail::describe_axes(own), detail::describe_axes(shape));
        }
        if (own[axis] != 1) length = own[axis];
      }
    }
    for (auto& input : inputs) {
      if (input.layout.rank() > 0 && !std::ranges::equal(input.layout.shape, shape))
        input = input.with(input.axes().broadcast_to(shape));
    }
    return shape;
  }

  Device KernelCall::common_device(bool moves_singles) const {
    std::optional<Device> common;
    for (auto const& input : inputs) {
      if (moves_singles && input.layout.rank() == 0 && input.device().capabilities().is_host) continue;
      if (common && *common != input.device()) {
        throw ValueError("the arrays are on {} and on {}; bring them together with `to`", device_name(*common),
                         device_name(input.device()));
      }
      common = input.device();
    }
    return common.value_or(Device::host());
  }

  KernelCall::Few<nb::object> KernelCall::run(JitKernel const& kernel, Device device, Shape const& shape) {
    auto const size = element_count(shape);
    Few<nb::object> results;
    Few<JitArgument> outputs;
    for (auto const& output : kernel.signature().outputs) {
      NewArray made(shape, DType::of(output.type), device);
      outputs.emplace_back(JitArgument::Cells{output.type, made.cells, size, true, true});
      results.push_back(std::move(made.object));
    }
    GilRelease const unlocked;
    kernel.load(device);
    boost::container::small_vector<JitArgument, 8> arguments;
    for (auto& input : inputs) {
      if (input.device() != device || !input.layout.is_contiguous()) input = input.to(device).packed(*input.type);
      arguments.emplace_back(
          JitArgument::Cells{number_type(input), input.data(), element_count(input.layout.shape), false});
    }
    arguments.insert(arguments.end(), parameters.begin(), parameters.end());
    arguments.insert(arguments.end(), outputs.begin(), outputs.end());
    BorrowedQueue queue(device);
    for (auto const& input : inputs) order_after(queue->stream(), input.stream);
    kernel.launch_with(*queue, size, {arguments.data(), arguments.size()});
    queue.finish();
    return results;
  }
}  // namespace sluice::python
