// Finds the pairs of layers by sending straight lines from the beam spot through the detector.

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "DataFormats/Pixel/interface/PixelGeometry.h"
#include "HeterogeneousCore/Framework/interface/ConditionProducer.h"
#include "HeterogeneousCore/Kernel/interface/Exponential.h"
#include "plugins/Pixel/src/Requirements.h"

namespace sluice::pixel {
  namespace {
    constexpr int z0_steps = 40;
    constexpr double eta_step = 0.01;
    /// The lines between those that are tried may reach a little further.
    constexpr int spare_steps = 2;
    /// How near to a layer's rim a line may or may not leave a hit, in mm. It covers a track's bending too.
    constexpr double rim = 5;

    struct Crossing {
      Index layer;
      bool is_certain;
    };

    double slope_at(double eta) { return (sluice::exp(eta) - sluice::exp(-eta)) / 2; }

    /// From the inside out.
    std::vector<Crossing> crossings(std::vector<PixelLayer> const& layers, double z0, double slope) {
      std::vector<Crossing> found;
      double last_r = 0;
      for (Index number = 0; number < std::ssize(layers); ++number) {
        auto const& layer = layers[number];
        if (!layer.is_barrel && slope == 0) continue;
        double const r =
            layer.is_barrel ? (layer.min_r + layer.max_r) / 2.0 : ((layer.min_z + layer.max_z) / 2.0 - z0) / slope;
        double const z = z0 + slope * r;
        double const inside = layer.is_barrel ? min(z - layer.min_z, layer.max_z - z) / max(1.0, abs(slope))
                                              : min(r - layer.min_r, layer.max_r - r);
        if (r > 0 && inside > -rim) found.push_back({number, inside > rim});
        if (inside > rim && r < std::exchange(last_r, r)) {
          throw Error(
              "a track from z = {:.0f} can meet layer {} before a lower one; lower z0_reach or the beam spot's "
              "length, or number the layers from the inside out",
              z0, number);
        }
      }
      return found;
    }

    struct PixelLayerPairing : ConditionProducer {
      HostInput<PixelGeometry> geometry{this, "geometry", "The layers"};
      HostInput<BeamSpot> beam{this, "beam", "Where tracks start"};
      HostOutput<PixelLayerPairs> pairs{this, "pairs"};
      Parameter<float> z0_reach{this, "z0_reach", 4, "Tracks start within this many lengths of the beam spot's centre"};
      Parameter<float> max_eta{this, "max_eta", 4, "The largest |eta| of a track"};
      Parameter<Index> min_layers{this, "min_layers", 4, "A pair must be of use to a track with hits in this many"};
      Parameter<Index> max_skipped{this, "max_skipped_layers", 1, "Between the two of a pair"};

      void prepare() override {
        require_positive({&z0_reach});
        max_eta.require(*max_eta > 0 && *max_eta <= 10, "it must be positive, and at most 10");
        min_layers.require(*min_layers >= 2, "it must be at least 2");
        max_skipped.require(*max_skipped >= 0, "it cannot be negative");
      }

      Validity produce(ConditionContext& ctx) override {
        auto const& spot = ctx.get(beam);
        float const reach = *z0_reach * spot.length;
        auto const eta_steps = static_cast<int>(*max_eta / eta_step);
        Ranges ranges;
        for (int step = -eta_steps; step <= eta_steps; ++step) {
          for (int place = -z0_steps; place <= z0_steps; ++place) {
            double const z0 = spot.z + static_cast<double>(reach) * place / z0_steps;
            note_pairs(crossings(ctx.get(geometry).layers, z0, slope_at(step * eta_step)), step, ranges);
          }
        }
        if (ranges.empty()) throw Error("no track from the beam spot crosses {} layers; lower min_layers", *min_layers);
        auto const out = ctx.make(pairs, static_cast<Index>(ranges.size()));
        auto const slope = [&](int step) {
          return static_cast<float>(slope_at(std::clamp<double>(step * eta_step, -*max_eta, *max_eta)));
        };
        for (Index i = 0; auto const& [layers, steps] : ranges) {
          out.inner[i] = layers.first;
          out.outer[i] = layers.second;
          out.min_slope[i] = slope(steps.first - spare_steps);
          out.max_slope[i] = slope(steps.second + spare_steps);
          out.min_z0[i] = spot.z - reach;
          out.max_z0[i++] = spot.z + reach;
        }
        return Validity::forever();
      }

     private:
      /// For each pair of layers, the first and the last step of each stretch of eta that needs it.
      using Ranges = std::multimap<std::pair<Index, Index>, std::pair<int, int>>;

      void note_pairs(std::vector<Crossing> const& line, int step, Ranges& ranges) const {
        auto const count = std::ssize(line);
        for (Index inner = 0; inner < count; ++inner) {
          for (Index outer = inner + 1, skipped = 0; outer < count && skipped <= *max_skipped; ++outer) {
            if (inner + 1 + count - outer < *min_layers) break;
            std::pair const layers(line[inner].layer, line[outer].layer);
            auto const [first, end] = ranges.equal_range(layers);
            if (first != end && step - std::prev(end)->second.second <= 2 * spare_steps) {
              std::prev(end)->second.second = step;
            } else {
              ranges.emplace(layers, std::pair(step, step));
            }
            skipped += line[outer].is_certain ? 1 : 0;
          }
        }
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelLayerPairing, "Finds the pairs of layers that tracks from the beam spot cross in turn");
}  // namespace sluice::pixel
