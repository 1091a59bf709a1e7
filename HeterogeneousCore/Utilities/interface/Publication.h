#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/StagedOutput.h"

namespace sluice {
  /// Puts several outputs in place, all or none. Every file and store that Sluice publishes goes through here.
  ///
  /// An output is synced if it replaces another, since the loss of power must never take both.
  class SLUICE_API Publication {
   public:
    /// `always_syncs` is for outputs that something else is removed for, or that a later job will trust.
    explicit Publication(bool always_syncs = false) : always_syncs_(always_syncs) {}

    /// It must be written whole.
    void add(std::unique_ptr<StagedOutput> output) { outputs_.push_back(std::move(output)); }

    /// For a file that lists what a folder holds. `stage_index` is called just before the renames, with the names that
    /// the folder is about to gain, and while no other job does so there. Only the first call for a folder counts.
    void add_index(std::filesystem::path const& folder,
                   std::function<void(std::vector<std::string> const&)> stage_index) {
      indexes_.try_emplace(folder, std::move(stage_index));
    }

    /// The slow part of `commit`, for the outputs so far. No target changes.
    void prepare();

    /// If it throws, or is never called, all targets are as they were.
    void commit();

    /// Whether any publication is between its first rename and its last. Safe to call from a signal handler.
    static bool is_renaming() noexcept;

   private:
    void swap_in_and_sync();

    bool always_syncs_;
    std::vector<std::unique_ptr<StagedOutput>> outputs_;
    std::map<std::filesystem::path, std::function<void(std::vector<std::string> const&)>> indexes_;
  };

  /// Makes a folder for outputs, and those above it, and syncs their names. Throws `ConfigError`.
  SLUICE_API void make_folders(std::filesystem::path const& folder);
}  // namespace sluice
