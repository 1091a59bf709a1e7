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

  /// Null if there is none.
  inline nlohmann::json const& member(nlohmann::json const& object, char const* key) {
    static nlohmann::json const none;
    return object.contains(key) ? object[key] : none;
  }

  /// Parsing does not recurse, but copying a document does.
  inline void check_nesting(nlohmann::json const& value, int depth = 0) {
    constexpr int deepest = 100;
    if (!value.is_structured()) return;
    if (depth == deepest) throw Error("it nests more than {} deep", deepest);
    for (auto const& inner : value) check_nesting(inner, depth + 1);
  }

  /// Calls `use` with a file of Zarr metadata, and adds the file's name to what that throws.
  template <class Use>
  auto with_json(std::filesystem::path const& path, Use use) {
    using nlohmann::json;
    constexpr std::size_t most_bytes = std::size_t{64} << 20;
    try {
      auto const text = read_whole(path, most_bytes);
      if (!text) throw Error("cannot read it: {}", system_failure());
      auto const document = json::parse(*text);
      check_nesting(document);
      return use(document);
    } catch (json::exception const& error) {
      throw Error("{}: it is not sound Zarr metadata: {}", path.string(), error.what());
    } catch (Error const& error) {
      throw Error("{}: {}", path.string(), error.what());
    }
  }
}  // namespace sluice::slide
