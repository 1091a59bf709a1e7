#include "HeterogeneousCore/Framework/src/PlaceIo.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/interface/DeviceIo.h"
#include "HeterogeneousCore/Framework/src/ModuleErrors.h"

namespace sluice::detail {
  namespace {
    bool is_source_read_on_host(Pipeline const& pipeline) {
      return std::ranges::any_of(pipeline.order, [&](std::size_t module) {
        return std::ranges::any_of(pipeline.modules[module].object->inputs, [&](InputPort const* input) {
          return input->side == Side::host && input->product >= 0 && pipeline.products[input->product].module == 0;
        });
      });
    }
  }  // namespace

  Pipeline& place_io(Pipeline& pipeline, Device device) {
    // Writers first, since they may be the source's readers.
    for (auto const number : pipeline.order) {
      auto const& module = pipeline.modules[number];
      auto* const writer = dynamic_cast<DeviceWriter*>(module.object.get());
      if (!writer || !in_module(module, [&] { return writer->choose_device(device); })) continue;
      for (auto* const input : module.object->inputs) input->side = Side::device;
    }
    auto const& first = pipeline.modules.front();
    auto* const source = dynamic_cast<DeviceSource*>(first.object.get());
    if (source && in_module(first, [&] { return source->choose_device(device, is_source_read_on_host(pipeline)); })) {
      for (auto* const output : first.object->outputs) output->side = Side::device;
    }
    return pipeline;
  }
}  // namespace sluice::detail
