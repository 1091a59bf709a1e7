#include <cmath>

#include "HeterogeneousCore/Framework/interface/ConditionProducer.h"
#include "plugins/TrackML/src/Detector.h"

namespace sluice::trackml {
  namespace {
    struct TrackMLGeometry : ConditionProducer {
      HostOutput<PixelGeometry> geometry{this, "geometry"};
      // Charge from the far side of the silicon drifts 0.018 mm sideways, and that from the near side not at all. A
      // cluster's centre moves by the mean, though the organisers' hits are corrected by the whole.
      Parameter<float> lorentz_shift{this, "barrel_lorentz_shift", 0.009F, "Added to u in the barrel, in mm"};
      Parameter<float> layer_material{this, "layer_radiation_lengths", 0.0135F, "The thickness of each barrel layer"};
      Parameter<float> disc_ratio{this, "disc_material_ratio", 1.4F, "A disc is this many times as thick"};
      Parameter<float> pipe_radius{this, "pipe_radius", 19, "Of the beam pipe, in mm"};
      Parameter<float> pipe_material{this, "pipe_radiation_lengths", 0.0023F, "The thickness of the beam pipe"};
      Parameter<bool> grows_with_path{this, "material_grows_with_path", false,
                                      "Whether a slanting track scatters more; in TrackML's simulation it does not"};

      void prepare() override {
        lorentz_shift.require(abs(*lorentz_shift) <= 1, "it must be from -1 to 1");
        for (auto const* const material : {&layer_material, &pipe_material}) {
          material->require(**material >= 0 && **material <= 1, "it must be from 0 to 1");
        }
        disc_ratio.require(*disc_ratio >= 0 && *disc_ratio <= 100, "it must be from 0 to 100");
        pipe_radius.require(*pipe_radius >= 0 && std::isfinite(*pipe_radius), "it must be finite, and 0 or more");
      }

      void open(JobInfo const& job) override {
        read_ = Detector::of_folders(job.inputs).geometry();
        read_.pipe_radius = *pipe_radius;
        read_.pipe_material = {*pipe_material, *grows_with_path};
        for (auto& layer : read_.layers) {
          layer.material = {*layer_material * (layer.is_barrel ? 1 : *disc_ratio), *grows_with_path};
        }
        for (auto& module : read_.modules) {
          if (read_.layers[module.layer].is_barrel) module.lorentz_shift = *lorentz_shift;
        }
      }

      Validity produce(ConditionContext& ctx) override {
        ctx.make(geometry, read_);
        return Validity::forever();
      }

     private:
      PixelGeometry read_;
    };
  }  // namespace

  SLUICE_MODULE(TrackMLGeometry, "Gives the pixel detector of detectors.csv, in the source's folder");
}  // namespace sluice::trackml
