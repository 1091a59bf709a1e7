#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Conversion.h"
#include "HeterogeneousCore/Kernel/interface/Math.h"

// Lengths are in mm, here and in all pixel products. The beam runs along z.

namespace sluice {
  struct PixelModule {
    struct Point {
      float x;
      float y;
      float z;

      bool operator==(Point const&) const = default;
    };

    Point centre;
    Point u;  ///< The unit vector along which the channel `u` rises.
    Point v;
    float pitch_u;
    float pitch_v;
    Index channels_u;
    Index channels_v;
    float depth;          ///< Of the silicon whose charge is collected.
    float lorentz_shift;  ///< Added to a cluster's `u`, to undo the drift of its charge in the magnetic field.
    Index layer;

    bool operator==(PixelModule const&) const = default;
  };

  /// What scatters a track in a layer or the beam pipe.
  struct Material {
    float radiation_lengths;  ///< For a track that crosses it at a right angle.
    /// False for a simulation in which a slanting track meets no more than that.
    bool grows_with_path;
  };

  /// A cylinder or a disc, with the ranges that its modules cover.
  struct PixelLayer {
    bool is_barrel;
    float min_r;
    float max_r;
    float min_z;
    float max_z;
    Material material;
  };

  /// The layers are numbered so that any track from the beam meets them in rising order.
  struct PixelGeometry {
    /// The most modules, and the most channels along a side of one.
    static constexpr Index most_modules = UINT16_MAX;
    static constexpr Index most_channels = 2048;
    static constexpr Index most_layers = 64;

    std::vector<PixelModule> modules;
    std::vector<PixelLayer> layers;
    float pipe_radius = 0;
    Material pipe_material{};
    /// What messages call each module. One that has no name here goes by its place in `modules`.
    std::vector<std::string> module_names{};
  };

  struct PixelGeometryOnDevice {
    DeviceSpan<PixelModule const> modules;
    DeviceSpan<PixelLayer const> layers;
    float pipe_radius;
    Material pipe_material;
    /// The most that any module has.
    Index channels_u;
    Index channels_v;
    std::shared_ptr<std::vector<std::string> const> module_names{};  ///< On the host.
  };

  inline PixelGeometryOnDevice to_device(ToDevice& transfer, PixelGeometry const& from) {
    Index channels_u = 0;
    Index channels_v = 0;
    for (auto const& module : from.modules) {
      channels_u = max(channels_u, module.channels_u);
      channels_v = max(channels_v, module.channels_v);
    }
    return {transfer.copy(from.modules),
            transfer.copy(from.layers),
            from.pipe_radius,
            from.pipe_material,
            channels_u,
            channels_v,
            std::make_shared<std::vector<std::string> const>(from.module_names)};
  }
}  // namespace sluice
