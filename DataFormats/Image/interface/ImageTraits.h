#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace sluice {
  /// Red, green and blue.
  using Rgb = std::array<std::uint8_t, 3>;

  struct ImageChannel {
    std::string name = {};  ///< Empty if it has none.
    std::optional<Rgb> colour = {};
    /// The values that a viewer shows as black and as the full colour.
    std::optional<std::array<double, 2>> window = {};
    bool is_inverted = false;  ///< A viewer shows the lowest value as the brightest.
  };

  /// What the values of an image mean, and how they look. All tiles of the image share one.
  struct ImageTraits {
    std::vector<ImageChannel> channels;
    /// The largest value that a sample can have, such as 4095 for 12 bits; 0 if the image does not say.
    double white = 0;
    /// Whether the values name objects, so that a mean of them would be nonsense.
    bool are_labels = false;
    std::vector<Rgb> palette = {};  ///< The colour of each value, if the image has a table of them.
    std::string icc_profile = {};
    /// The largest value in a sample of the image, which is read at the first call. It may be empty.
    std::function<double()> brightest = {};
  };
}  // namespace sluice
