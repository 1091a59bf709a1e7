#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/CollectionSource.h"
#include "HeterogeneousCore/Framework/interface/Derivation.h"

namespace sluice::detail {
  /// A pipeline whose modules are prepared but not yet connected, while some of them are replaced by others that do the
  /// work of several. What a module reads is changed in its parameters.
  struct FusionGraph {
    struct Member {
      std::string name;
      std::string origin;
      Module* object;
      ParameterState* only_if;  ///< Null for the source and for conditions.
    };

    std::vector<Member> members;  ///< The source is the first.
    /// Null unless the source has collections.
    CollectionSource* source;
    /// Other modules do this one's work. It keeps its accumulators, and runs only if something still reads it.
    std::function<void(std::size_t member)> retire;
    /// `only_if` names the producers that must have kept an event.
    std::function<void(Member member, std::shared_ptr<Module> object, std::vector<std::string> only_if)> add;
  };

  /// A kind of module that can be fused. The first one in a pipeline is called, and does it for all.
  struct SLUICE_API Fusable {
    virtual ~Fusable() = default;
    virtual void fuse(FusionGraph& graph) const = 0;
  };

  /// A module that chooses the columns of all its ports when the pipeline is bound, as a `Derivation` does for two.
  struct SLUICE_API ChoosesColumns {
    virtual ~ChoosesColumns() = default;

    /// The names that an input may be asked for.
    virtual std::vector<std::string> names_wanted(InputPort const& input) const = 0;

    /// Has a finder for each input. Throws `ConfigError`.
    virtual void settle(std::span<ColumnFinder const> finders) = 0;
  };
}  // namespace sluice::detail
