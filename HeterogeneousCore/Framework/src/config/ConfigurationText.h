#pragma once

#include "HeterogeneousCore/Framework/interface/detail/Configuration.h"

namespace sluice::detail {
  /// What one text says by itself, before the files that it includes are read.
  struct ConfigurationText {
    /// `name` stands for the text in messages, and its relative paths start from `folder`. Throws `ConfigError`.
    ConfigurationText(std::string_view text, std::string const& name, std::filesystem::path const& folder);

    struct Include {
      std::filesystem::path path;
      std::string origin;
    };

    std::vector<Include> includes;
    std::optional<Section> job;
    std::optional<Section> source;
    std::vector<Section> modules;  ///< In the order of the text.
  };
}  // namespace sluice::detail
