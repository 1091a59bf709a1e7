#include "HeterogeneousCore/Framework/src/graph/PlaceIo.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/interface/Source.h"
#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "HeterogeneousCore/Framework/src/graph/ModuleErrors.h"

namespace sluice::detail {
  namespace {
    bool is_source_read_on_host(Graph const& graph) {
      return std::ranges::any_of(graph.order, [&](std::size_t module) {
        return std::ranges::any_of(graph.modules[module].object->inputs, [&](InputPort const* input) {
          return input->side == Side::host && input->product >= 0 && graph.products[input->product].module == 0;
        });
      });
    }
  }  // namespace

  Graph& place_io(Graph& graph, Device device) {
    // Writers first, since they may be the source's readers.
    for (auto const number : graph.order) {
      auto const& module = graph.modules[number];
      auto* const writer = dynamic_cast<Writer*>(module.object.get());
      if (!writer || !in_module(module, [&] { return writer->choose_device(device); })) continue;
      for (auto* const input : module.object->inputs) input->side = Side::device;
    }
    auto const& first = graph.modules.front();
    auto* const source = dynamic_cast<Source*>(first.object.get());
    if (in_module(first, [&] { return source->choose_device(device, is_source_read_on_host(graph)); })) {
      for (auto* const output : first.object->outputs) output->side = Side::device;
    }
    return graph;
  }
}  // namespace sluice::detail
