#pragma once

#include <map>

#include "plugins/Slide/src/zarr/JsonFile.h"

namespace sluice::slide {
  /// The attributes of a folder of a store, in either format of Zarr.
  struct Group {
    /// OME's part of them.
    nlohmann::json const& ome() const { return attributes.contains("ome") ? attributes["ome"] : attributes; }

    /// Its files by their names, with their text.
    std::map<std::string, std::string> files() const {
      using nlohmann::json;
      if (format == 2)
        return {{".zgroup", metadata_text({{"zarr_format", 2}})}, {".zattrs", metadata_text(attributes)}};
      return {
          {"zarr.json", metadata_text(json{{"zarr_format", 3}, {"node_type", "group"}, {"attributes", attributes}})}};
    }

    /// Adds to OME's part.
    void update_ome(nlohmann::json const& more) {
      auto& ome = format == 2 ? attributes : attributes["ome"];
      ome.update(more);
      if (format == 3) ome.emplace("version", "0.5");
    }

    std::filesystem::path folder;
    int format = 3;
    nlohmann::json attributes = nlohmann::json::object();
    bool is_array = false;
  };

  /// Calls `use` with the group, and adds the name of its file to what that throws.
  template <class Use>
  void with_group(std::filesystem::path const& folder, Use use) {
    using nlohmann::json;
    if (std::filesystem::exists(folder / "zarr.json")) {
      return with_json(folder / "zarr.json", [&](json const& document) {
        use(Group{folder, 3, document.value("attributes", json::object_t()), document.at("node_type") == "array"});
      });
    }
    bool const is_array = std::filesystem::exists(folder / ".zarray");
    if (is_array || !std::filesystem::exists(folder / ".zattrs"))
      return use(Group{folder, 2, json::object(), is_array});
    with_json(folder / ".zattrs", [&](json const& document) { use(Group{folder, 2, document.get<json::object_t>()}); });
  }
}  // namespace sluice::slide
