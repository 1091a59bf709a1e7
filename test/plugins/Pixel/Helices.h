#pragma once

#include <cstdint>
#include <vector>

#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "DataFormats/Pixel/interface/PixelGeometry.h"
#include "HeterogeneousCore/Framework/interface/Harness.h"

namespace sluice::test {
  /// Particles in a detector of four cylinders and five discs at each end. They scatter, and leave smeared hits.
  struct Helices {
    struct Settings {
      int particles = 300;
      std::uint64_t seed = 1;
      float tesla = 2;
      float min_pt = 0.8F;
      float max_eta = 2.5F;
      float beam_x = 0;
      float d0_spread = 0;  ///< Beyond the beam's width.
      bool material_grows_with_path = true;
      double overlaps = 0.3;  ///< The chance of a second hit in a layer.
      int noise_hits = 0;
    };

    struct Hit {
      double x;
      double y;
      double z;
      Index layer;
      Index particle;  ///< Or -1.
      bool is_second;
    };

    struct Particle {
      double pt;
      double eta;
      double phi;
      double d0;
      double z0;
      int charge;
      std::vector<Index> chain;  ///< Its first hit in each layer.
      std::vector<Index> hits;
    };

    explicit Helices(Settings const& chosen);

    /// Makes the inputs `hits`, `geometry`, `field` and `beam`.
    void give_hits(Harness& harness) const;
    void give_index(Harness& harness) const;
    /// Each layer with every later one.
    void give_pairs(Harness& harness) const;

    Settings settings;
    BeamSpot beam;
    PixelGeometry geometry;
    std::vector<Hit> hits;            ///< In the order of the index.
    std::vector<Particle> particles;  ///< Those that cross at least four layers.
  };

  using Lists = std::vector<std::vector<Index>>;

  void give_lists(Harness& harness, std::string const& key, Lists const& lists);
  Lists lists_of(Harness const& harness, std::string const& name);
}  // namespace sluice::test
