#pragma once

#include <compare>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "DataFormats/Pixel/interface/PixelGeometry.h"

namespace sluice::trackml {
  struct ModuleId {
    int volume;
    int layer;
    int module;

    auto operator<=>(ModuleId const&) const = default;
    std::string describe() const;
  };

  /// The pixel modules of a detectors.csv, in the order of their ids.
  class Detector {
   public:
    /// Each input is a folder with the file, or a table that such a folder was converted to. Throws unless all describe
    /// the same pixel modules.
    static Detector of_folders(std::vector<std::string> const& folders);

    /// Without what the file does not tell: the material and the Lorentz shift.
    PixelGeometry const& geometry() const { return geometry_; }

    std::filesystem::path const& file() const { return file_; }

    /// A pixel module's place in the geometry.
    std::optional<Index> find(ModuleId const& id) const;

    /// Its pixel modules, for a converted file to keep.
    static std::string attachment_of(std::string const& folder);

    bool is_strip_volume(int volume) const { return strip_volumes_.contains(volume); }

   private:
    explicit Detector(std::string const& input);

    std::filesystem::path file_;
    PixelGeometry geometry_;
    std::vector<ModuleId> ids_;
    std::set<int> strip_volumes_{12, 13, 14, 16, 17, 18};
  };
}  // namespace sluice::trackml
