#pragma once

#include "DataFormats/Calorimeter/interface/Hits.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "plugins/Clue/src/Settings.h"

namespace sluice::clue {
  /// The ports and the keys of the module `Clue`.
  struct Parameters : Producer {
    /// Throws `ConfigError`.
    Settings checked() const;

    ColumnsInput hits{this, "hits", "The hits to cluster; each layer is clustered alone", Hits::schema()};
    Parameter<double> dc{this, "dc", "Hits within this distance add to the density"};
    Parameter<float> rhoc{this, "rhoc", "The least density of a seed"};
    Parameter<double> seed_distance{this, "seed_distance", std::nullopt,
                                    "A seed is further than this from any denser hit; dc if not set"};
    Parameter<double> outlier_distance{this, "outlier_distance", std::nullopt,
                                       "An outlier is further than this from any denser hit; twice dc if not set"};
    Parameter<double> neighbour_weight{this, "neighbour_weight", 0.5, "The share of a neighbour's weight that counts"};
    Parameter<std::vector<std::string>> coordinates{this, "coordinates", {"x", "y"}, "The columns that span the space"};
    Parameter<std::vector<double>> scales{this, "scales", std::nullopt,
                                          "For each coordinate, the factor on its differences; 1 if not set"};
    Parameter<std::vector<double>> periods{this, "periods", std::nullopt,
                                           "For each coordinate, after how much it wraps around; 0 if it does not"};
    Parameter<double> period_x{this, "period_x", 0, "x wraps around after this; 0 if it does not"};
    Parameter<double> period_y{this, "period_y", 0, "y wraps around after this; 0 if it does not"};
    Parameter<std::string> metric{this, "metric", "euclidean", "The distance: euclidean, manhattan or chebyshev"};
    Parameter<std::string> kernel{this, "kernel", "flat",
                                  "How a neighbour's share falls with distance: flat, gaussian or exponential"};
    Parameter<double> kernel_width{this, "kernel_width", std::nullopt,
                                   "The Gaussian's sigma, or the exponential's decay length; dc if not set"};
    Parameter<double> kernel_mean{this, "kernel_mean", 0, "The distance at which the Gaussian peaks"};
    Parameter<std::int64_t> max_pairs{
        this, "max_pairs", std::nullopt,
        "An event fails if more pairs of hits share a tile; 500 million, and 500 for each hit, if not set"};

   private:
    std::vector<Dimension<double>> checked_dimensions() const;
    Weighting checked_weighting() const;
  };
}  // namespace sluice::clue
