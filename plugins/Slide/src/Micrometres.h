#pragma once

#include <array>
#include <string_view>

namespace sluice::slide {
  /// The unit is spelled as in OME-XML, OME-Zarr or ImageJ. 0 if it is unknown, or the length is no sound one.
  inline double in_micrometres(double length, std::string_view unit) {
    struct Unit {
      std::string_view symbol;
      std::string_view name;
      double micrometres;
    };
    constexpr auto units = std::to_array<Unit>({{"µm", "micrometer", 1},
                                                {"um", "micron", 1},
                                                {"\\u00B5m", "microns", 1},
                                                {"Å", "angstrom", 1e-4},
                                                {"nm", "nanometer", 1e-3},
                                                {"mm", "millimeter", 1e3},
                                                {"cm", "centimeter", 1e4},
                                                {"in", "inch", 25400},
                                                {"m", "meter", 1e6}});
    for (auto const& known : units) {
      if (unit == known.symbol || unit == known.name)
        return length > 0 && length < 1e30 ? length * known.micrometres : 0;
    }
    return 0;
  }
}  // namespace sluice::slide
