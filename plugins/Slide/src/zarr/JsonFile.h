#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"

namespace sluice::slide {
  /// Every release spells its metadata so, and knows its own stores by that.
  inline std::string metadata_text(nlohmann::json const& document) {
    // A channel's name may be in any encoding.
    return document.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  }

  /// Calls `use` with a file of Zarr metadata, and adds the file's name to what that throws.
  template <class Use>
  auto with_json(std::filesystem::path const& path, Use use) {
    using nlohmann::json;
    constexpr std::size_t most_bytes = std::size_t{64} << 20;
    static constexpr int deepest = 100;
    try {
      auto const text = read_whole(path, most_bytes);
      if (!text) throw Error("cannot read it: {}", system_failure());
      return use(json::parse(*text, [](int depth, json::parse_event_t, json&) {
        return depth < deepest ? true : throw Error("it nests more than {} deep", deepest);
      }));
    } catch (json::exception const& error) {
      throw Error("{}: it is not sound Zarr metadata: {}", path.string(), error.what());
    } catch (Error const& error) {
      throw Error("{}: {}", path.string(), error.what());
    }
  }
}  // namespace sluice::slide
