#include "plugins/Slide/src/modules/White.h"

#include "plugins/Slide/src/StoredImage.h"

namespace sluice::slide {
  float white_of(TileForm const& tile) {
    auto const* const traits = tile.traits();
    auto const white = white_level(traits, tile.type);
    // Whole numbers of bytes are what files state when they know no better.
    bool const is_guess = white == 1 || white == INT16_MAX || white >= UINT16_MAX;
    if (!traits || !traits->brightest || !is_guess) return static_cast<float>(white);
    auto const brightest = traits->brightest();
    if (white == 1 ? brightest > 2 : brightest > 0 && brightest < white / 4) {
      throw Error(
          "the image does not say which value is white, and {} is in doubt, since a sample of its pixels goes up "
          "to {}; set the key `white`, which is 255 for 8 bits and 4095 for 12",
          white, brightest);
    }
    return static_cast<float>(white);
  }
}  // namespace sluice::slide
