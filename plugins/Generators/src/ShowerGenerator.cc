#include <random>

#include "DataFormats/Calorimeter/interface/Hits.h"
#include "HeterogeneousCore/Framework/interface/Generator.h"

namespace sluice {
  namespace {
    /// The standard fixes the engine's output but not the distributions', so those are done here.
    class Dice {
     public:
      Dice(std::uint64_t seed, std::uint64_t event) : engine_(seed * 0x9e3779b97f4a7c15 + event) {}

      /// From 0 to 1.
      float uniform() { return static_cast<float>(engine_() >> 40) * 0x1p-24F; }

      /// Close to a standard normal: the sum of four uniform numbers.
      float bell() {
        auto const bits = engine_();
        auto const sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
        return (static_cast<float>(sum) * 0x1p-16F - 2) * 1.7320508F;
      }

     private:
      std::mt19937_64 engine_;
    };

    struct ShowerGenerator : Generator {
      HostOutput<Hits> hits{this, "hits"};
      Parameter<std::int64_t> seed{this, "seed", 1, "The same seed gives the same events"};
      Parameter<Index> showers{this, "showers", 10, "Showers in an event"};
      Parameter<Index> layers{this, "layers", 10, "Layers that each shower crosses"};
      Parameter<Index> shower_hits{this, "shower_hits", 20, "Hits of a shower on one layer, on average"};
      Parameter<Index> noise_hits{this, "noise_hits", 200, "Scattered hits in an event"};
      Parameter<float> shower_width{this, "shower_width", 2, "The standard deviation of a shower's hits in x and y"};
      Parameter<float> size{this, "size", 500, "The side of the square detector"};
      Parameter<std::int64_t> events_per_run{this, "events_per_run", std::nullopt,
                                             "Gives the events runs, counted from 1"};

      void prepare() override {
        events_per_run.require(!events_per_run.is_set() || *events_per_run > 0, "it must be positive");
        for (auto const* const count : {&showers, &shower_hits, &noise_hits}) {
          count->require(**count >= 0, "it cannot be negative");
        }
        layers.require(*layers > 0, "it must be positive");
        for (auto const* const length : {&shower_width, &size}) {
          length->require(**length >= 0 && **length <= 1e30F, "it must be from 0 to 1e30");
        }
        showers.require(1.5 * *showers * *layers * *shower_hits + *noise_hits <= max_index,
                        "an event could then pass the limit of 2147483647 rows");
      }

      std::size_t event_bytes() const override {
        return (std::size_t{1} * *showers * *layers * *shower_hits + *noise_hits) * 4 * sizeof(float);
      }

      void generate(SourceContext& ctx) const override {
        if (events_per_run.is_set()) ctx.set_run(1 + ctx.event().number / *events_per_run);
        Dice dice(*seed, ctx.event().number);
        auto const per_layer = static_cast<Index>((0.5 + dice.uniform()) * *shower_hits);
        auto const out = ctx.make(hits, static_cast<Index>(std::int64_t{per_layer} * *showers * *layers + *noise_hits));
        Index row = 0;
        auto const add_hit = [&](float x, float y, Index layer, float weight) {
          out.x[row] = x;
          out.y[row] = y;
          out.layer[row] = layer;
          out.weight[row++] = weight;
        };
        for (Index shower = 0; shower < *showers; ++shower) {
          float const x = (dice.uniform() - 0.5F) * *size;
          float const y = (dice.uniform() - 0.5F) * *size;
          float const energy = 1 + 4 * dice.uniform();
          for (Index layer = 0; layer < *layers; ++layer) {
            // The shower builds up toward the middle layer and dies away after it.
            float const depth = (static_cast<float>(layer) + 0.5F) / static_cast<float>(*layers);
            float const core_weight = energy * (0.5F + 4 * depth * (1 - depth));
            for (Index hit = 0; hit < per_layer; ++hit) {
              float const dx = dice.bell();
              float const dy = dice.bell();
              add_hit(x + dx * *shower_width, y + dy * *shower_width, layer, core_weight / (1 + dx * dx + dy * dy));
            }
          }
        }
        for (Index hit = 0; hit < *noise_hits; ++hit) {
          float const x = (dice.uniform() - 0.5F) * *size;
          float const y = (dice.uniform() - 0.5F) * *size;
          auto const layer = static_cast<Index>(static_cast<double>(dice.uniform()) * *layers);
          add_hit(x, y, layer, dice.uniform());
        }
      }
    };
  }  // namespace

  SLUICE_MODULE(ShowerGenerator, "Generates seeded events of calorimeter showers and noise");
}  // namespace sluice
