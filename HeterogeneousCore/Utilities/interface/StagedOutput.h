#pragma once

#include <filesystem>
#include <functional>

#include "HeterogeneousCore/Utilities/interface/Export.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"

namespace sluice {
  /// An output that waits in a private folder beside its target until a `Publication` puts it in place.
  ///
  /// The folder goes with this object. If the process is killed, the next `StagedOutput` of that target removes it.
  class SLUICE_API StagedOutput {
   public:
    enum class Kind { file, folder, removal };

    /// `require_replaceable` throws if what is at the target must stay. It is called just before publishing.
    StagedOutput(std::filesystem::path target, Kind kind, std::function<void()> require_replaceable = {});
    StagedOutput(StagedOutput const&) = delete;
    StagedOutput& operator=(StagedOutput const&) = delete;
    ~StagedOutput();

    /// Where to make the file or the folder.
    std::filesystem::path path() const;
    std::filesystem::path const& target() const { return target_; }

    /// If there is a file at `model`, its permissions count in the place of the target's.
    void take_permissions_of(std::filesystem::path const& model);

   private:
    friend class Publication;

    /// Gives it the permissions of what it replaces, and in that case, or with `always_syncs`, syncs it.
    void prepare(bool always_syncs);
    void check() const;
    void swap_in();
    /// Undoes as much of `swap_in` as was done. If it throws, the earlier output is kept where the error says.
    void swap_back();
    [[noreturn]] void fail(std::string_view action) const;

    std::filesystem::path target_;
    std::filesystem::path model_ = target_;
    Kind kind_;
    std::function<void()> require_replaceable_;
    std::filesystem::path folder_;
    FileDescriptor owner_;  ///< Locked for as long as this process lives.
    bool is_prepared_ = false;
    bool is_synced_ = false;
    bool is_exchanged_ = false;
    bool is_in_place_ = false;
    bool has_set_aside_ = false;
  };
}  // namespace sluice
