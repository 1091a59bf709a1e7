// Conditions that come from parameters alone, and hold for the whole job.

#include <algorithm>

#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "DataFormats/Pixel/interface/PixelGeometry.h"
#include "HeterogeneousCore/Framework/interface/ConditionProducer.h"
#include "plugins/Pixel/src/Requirements.h"

namespace sluice::pixel {
  namespace {
    void require_field_strength(Parameter<float> const& tesla) {
      tesla.require(abs(*tesla) >= 0.01F && abs(*tesla) <= 100, "its size must be from 0.01 to 100");
    }

    struct UniformField : ConditionProducer {
      HostOutput<MagneticField> field{this, "field"};
      Parameter<float> tesla{this, "tesla", "The field along +z"};

      void prepare() override { require_field_strength(tesla); }

      Validity produce(ConditionContext& ctx) override {
        *ctx.make(field) = {*tesla};
        return Validity::forever();
      }
    };

    struct SolenoidField : ConditionProducer {
      HostOutput<MagneticField> field{this, "field"};
      Parameter<float> tesla{this, "tesla", "The field along +z, at the coil's centre"};
      Parameter<float> half_length{this, "half_length", "Of the coil, in mm"};
      Parameter<float> radius{this, "radius", "Of the coil, in mm"};
      Parameter<float> x{this, "x", 0, "Of the coil's centre, in mm"};
      Parameter<float> y{this, "y", 0, "Of the coil's centre, in mm"};
      Parameter<float> z{this, "z", 0, "Of the coil's centre, in mm"};

      void prepare() override {
        require_field_strength(tesla);
        for (auto const* const size : {&half_length, &radius}) {
          size->require(**size >= 10 && **size <= 1e6F, "it must be from 10 to 1,000,000 mm");
        }
        for (auto const* const offset : {&x, &y}) offset->require(abs(**offset) < *radius, "it must be within radius");
        z.require(abs(*z) < *half_length, "it must be within half_length");
      }

      Validity produce(ConditionContext& ctx) override {
        *ctx.make(field) = {*tesla, *half_length, *radius, {*x, *y, *z}};
        return Validity::forever();
      }
    };

    struct FixedBeamSpot : ConditionProducer {
      HostOutput<BeamSpot> beam{this, "beam"};
      Parameter<float> x{this, "x", 0, "Of its centre, in mm"};
      Parameter<float> y{this, "y", 0, "Of its centre, in mm"};
      Parameter<float> z{this, "z", 0, "Of its centre, in mm"};
      Parameter<float> width{this, "width", "The standard deviation in x and in y, in mm"};
      Parameter<float> length{this, "length", "The standard deviation in z, in mm"};

      void prepare() override {
        require_finite({&x, &y, &z});
        require_positive({&width, &length});
      }

      Validity produce(ConditionContext& ctx) override {
        *ctx.make(beam) = {*x, *y, *z, *width, *length};
        return Validity::forever();
      }
    };

    struct UniformPixelGains : ConditionProducer {
      HostInput<PixelGeometry> geometry{this, "geometry", "The modules"};
      HostOutput<PixelGains> gains{this, "gains"};
      Parameter<float> gain{this, "gain", "Electrons for each unit of a cell's value"};
      Parameter<float> pedestal{this, "pedestal", 0, "The value of a pixel without charge"};

      void prepare() override {
        require_positive({&gain});
        require_finite({&pedestal});
      }

      Validity produce(ConditionContext& ctx) override {
        auto const out = ctx.make(gains, static_cast<Index>(ctx.get(geometry).modules.size()));
        std::ranges::fill(out.gain, *gain);
        std::ranges::fill(out.pedestal, *pedestal);
        return Validity::forever();
      }
    };
  }  // namespace

  SLUICE_MODULE(UniformField, "Gives a magnetic field that is the same everywhere");
  SLUICE_MODULE(SolenoidField, "Gives the magnetic field of a coil, which weakens towards its ends");
  SLUICE_MODULE(FixedBeamSpot, "Gives a beam spot that does not move");
  SLUICE_MODULE(UniformPixelGains, "Gives all pixel modules one gain and pedestal");
}  // namespace sluice::pixel
