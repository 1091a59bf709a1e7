#include "Layout.h"

#include <cmath>
#include <cstddef>
#include <span>

namespace peer {
  namespace {
    // The toy detector is 500 wide, and no search reaches further than 10.
    constexpr float layer_pitch = 512;

    Call join(std::span<Layer const> layers, Layout layout) {
      // CLUEstering has as many tiles along x as along y, so a square of layers suits it best.
      auto const per_row = static_cast<std::size_t>(std::ceil(std::sqrt(layers.size())));
      float const pitch = layout == Layout::SideBySide ? layer_pitch : 0;
      Call call;
      auto const add_column = [&](auto value_of) {
        for (std::size_t layer = 0; layer < layers.size(); ++layer) {
          for (Hit const& hit : layers[layer]) {
            call.columns.push_back(value_of(hit, layer));
          }
        }
      };
      auto const offset = [=](std::size_t place) { return pitch * static_cast<float>(place); };

      add_column([&](Hit hit, std::size_t layer) { return hit.x + offset(layer % per_row); });
      call.hits = static_cast<int>(call.columns.size());
      add_column([&](Hit hit, std::size_t layer) { return hit.y + offset(layer / per_row); });
      if (layout == Layout::ThirdCoordinate) {
        add_column([](Hit /*hit*/, std::size_t layer) { return layer_pitch * static_cast<float>(layer); });
      }
      add_column([](Hit hit, std::size_t /*layer*/) { return hit.weight; });

      if (layout == Layout::BatchOfLayers) {
        for (Layer const& layer : layers) {
          call.batch_sizes.push_back(static_cast<std::uint32_t>(layer.size()));
        }
      }
      return call;
    }
  }  // namespace

  std::string_view name(Layout layout) {
    switch (layout) {
      case Layout::CallPerLayer:
        return "a call per layer";
      case Layout::BatchOfLayers:
        return "layers as one batch";
      case Layout::SideBySide:
        return "layers side by side";
      case Layout::ThirdCoordinate:
        break;
    }
    return "layer as a third coordinate";
  }

  std::vector<Call> lay_out(Event const& event, Layout layout) {
    if (layout != Layout::CallPerLayer) {
      return {join(event, layout)};
    }
    std::vector<Call> calls;
    calls.reserve(event.size());
    for (Layer const& layer : event) {
      calls.push_back(join({&layer, 1}, layout));
    }
    return calls;
  }
}  // namespace peer
