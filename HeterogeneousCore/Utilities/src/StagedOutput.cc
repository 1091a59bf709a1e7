#include "HeterogeneousCore/Utilities/interface/StagedOutput.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Assert.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"
#include "HeterogeneousCore/Utilities/src/Permissions.h"

namespace sluice {
  namespace {
    namespace fs = std::filesystem;

    // The entries of the private folder.
    constexpr char const* owner_name = "owner";
    constexpr char const* new_name = "new";
    constexpr char const* old_name = "old";

    /// Leaves room for the rest of the folder's name within NAME_MAX.
    constexpr std::size_t longest_stem = 200;

    struct CloseFolder {
      void operator()(DIR* folder) const { ::closedir(folder); }
    };

    bool is_there(fs::path const& path) {
      std::error_code absent;
      return fs::exists(fs::symlink_status(path, absent));
    }

    std::string owner_text(fs::path const& target) {
      return fmt::format("Sluice is writing {} here.\n", target.filename().string());
    }

    void remove_even_if_read_only(fs::path const& entry, std::error_code& failure) {
      fs::remove_all(entry, failure);
      if (failure != std::errc::permission_denied) return;
      auto const unlock = [&](fs::path const& folder) {
        if (!fs::is_directory(fs::symlink_status(folder, failure))) return;
        fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, failure);
      };
      unlock(entry);
      for (fs::recursive_directory_iterator inner(entry, failure), end; inner != end; inner.increment(failure))
        unlock(*inner);
      fs::remove_all(entry, failure);
    }

    /// The owner's file goes last, so that a removal that is cut short can be taken up again.
    void remove_private_folder(fs::path const& folder) {
      std::error_code failure;
      for (auto const* const name : {new_name, old_name, owner_name}) {
        if (!failure) remove_even_if_read_only(folder / name, failure);
      }
      fs::remove(folder, failure);
    }

    void remove_if_abandoned(fs::path const& folder, fs::path const& target) {
      if (std::error_code absent; fs::is_symlink(folder, absent)) return;
      FileDescriptor owner(::open((folder / owner_name).c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
      // Where the file system has no locks, nothing shows that the owner is dead.
      if (owner.is_open() && ::flock(owner.number(), LOCK_EX | LOCK_NB) != 0) return;
      auto const expected = owner_text(target);
      if (auto const text = read_whole(owner.number(), expected.size()); text != expected) {
        // The owner may have died before it had signed, or while it cleared up. Then the folder holds nothing.
        if (text && text->empty() && !is_there(folder / new_name)) ::unlink((folder / owner_name).c_str());
        ::rmdir(folder.c_str());
        return;
      }
      bool const died_between_renames = is_there(folder / old_name) && is_there(folder / new_name) && !is_there(target);
      if (died_between_renames && std::rename((folder / old_name).c_str(), target.c_str()) != 0) return;
      owner.close();  // NFS would keep an open file under another name.
      remove_private_folder(folder);
    }

    bool sync_entries(fs::path const& folder, FileDescriptor const& opened) {
      // Past this many, syncing the whole file system is quicker, although it also waits for what others have written.
      constexpr std::size_t most_synced_singly = 256;
      std::vector<fs::path> entries;
      for (auto const& entry : fs::recursive_directory_iterator(folder)) {
        if (entries.size() == most_synced_singly) return ::syncfs(opened.number()) == 0;
        entries.push_back(entry);
      }
      return std::ranges::all_of(entries, [](fs::path const& entry) {
        FileDescriptor const file(::open(entry.c_str(), O_RDONLY | O_CLOEXEC));
        return file.is_open() && file.sync();
      });
    }

    bool exchange(fs::path const& first, fs::path const& second) {
      return ::renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE) == 0;
    }
  }  // namespace

  StagedOutput::StagedOutput(fs::path target, Kind kind, std::function<void()> require_replaceable)
      : target_(std::move(target)), kind_(kind), require_replaceable_(std::move(require_replaceable)) {
    SLUICE_ASSERT(target_.is_absolute() && target_.has_filename());
    // That of a file is hidden, so that a pattern such as parts/* never finds it.
    auto const prefix = fmt::format("{}{}.partial-", kind_ == Kind::folder ? "" : ".",
                                    target_.filename().string().substr(0, longest_stem));
    auto const pattern = prefix + "XXXXXX";
    // A directory_iterator would make a path of each entry, which is slow in a folder of many shards.
    if (std::unique_ptr<DIR, CloseFolder> const listing{::opendir(target_.parent_path().c_str())}) {
      while (auto const* const entry = ::readdir(listing.get())) {
        std::string_view const other = entry->d_name;
        if (other.starts_with(prefix) && other.size() == pattern.size()) {
          remove_if_abandoned(target_.parent_path() / other, target_);
        }
      }
    }

    auto name = (target_.parent_path() / pattern).string();
    if (!::mkdtemp(name.data())) fail("write");
    folder_ = name;
    owner_ = FileDescriptor(::open((folder_ / owner_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    // The text comes after the lock, so that no other job takes this one for dead.
    if (owner_.is_open()) ::flock(owner_.number(), LOCK_EX);
    if (!owner_.is_open() || !write_whole(owner_.number(), owner_text(target_))) {
      auto const cause = errno;
      owner_.close();
      remove_private_folder(folder_);
      errno = cause;
      fail("write");
    }
  }

  StagedOutput::~StagedOutput() {
    owner_.close();
    if (!folder_.empty()) remove_private_folder(folder_);
  }

  fs::path StagedOutput::path() const { return folder_ / new_name; }

  void StagedOutput::take_permissions_of(fs::path const& model) {
    if (is_there(model)) model_ = model;
  }

  void StagedOutput::prepare(bool always_syncs) {
    if (std::exchange(is_prepared_, true)) return;
    is_synced_ = always_syncs || is_there(target_);
    if (kind_ == Kind::removal) return;
    // It is opened first, since the permissions may not let us read.
    FileDescriptor made(::open(path().c_str(), O_RDONLY | O_CLOEXEC));
    if (!made.is_open()) fail("write");
    if (is_there(model_) && !detail::copy_permissions(model_, path())) fail("keep its permissions");
    if (!is_synced_) return;
    if ((kind_ == Kind::folder && !sync_entries(path(), made)) || !made.sync() || !made.close()) fail("write");
  }

  void StagedOutput::check() const {
    if (require_replaceable_) require_replaceable_();
    if (std::error_code absent; kind_ != Kind::folder && fs::is_directory(fs::symlink_status(target_, absent))) {
      throw Error("{}: is a directory, so it is not replaced", target_.string());
    }
    // Where locks hold only within a host, a job on another may have taken this one for dead.
    if (!is_there(folder_ / owner_name)) {
      throw Error("{}: '{}' was removed while the output was written there", target_.string(), folder_.string());
    }
  }

  void StagedOutput::swap_in() {
    SLUICE_ASSERT(is_prepared_ && !is_in_place_ && !is_exchanged_);
    if (is_there(target_)) {
      if (kind_ != Kind::removal) {
        is_exchanged_ = exchange(path(), target_);
        if (is_exchanged_) return;
        if (errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP) fail("replace");
      }
      // This file system cannot exchange. With a second link, a file is still never missing.
      auto const old = folder_ / old_name;
      has_set_aside_ = (kind_ == Kind::file && ::link(target_.c_str(), old.c_str()) == 0) ||
                       std::rename(target_.c_str(), old.c_str()) == 0;
      if (!has_set_aside_) fail("replace");
    }
    if (kind_ == Kind::removal) return;
    is_in_place_ = std::rename(path().c_str(), target_.c_str()) == 0;
    if (!is_in_place_) fail("create");
  }

  void StagedOutput::swap_back() {
    auto const old = is_exchanged_ ? path() : folder_ / old_name;
    bool const is_undone = is_exchanged_ ? exchange(old, target_)
                                         : (!is_in_place_ || std::rename(target_.c_str(), path().c_str()) == 0) &&
                                               (!has_set_aside_ || std::rename(old.c_str(), target_.c_str()) == 0);
    if (is_undone) return;
    auto const cause = system_failure();
    if (!is_exchanged_ && !has_set_aside_) throw Error("{}: cannot take it back: {}", target_.string(), cause);
    // Without its owner's file, no later job removes the folder.
    ::unlink((std::exchange(folder_, {}) / owner_name).c_str());
    throw Error("{}: cannot put the earlier one back: {}; it is now '{}'", target_.string(), cause, old.string());
  }

  void StagedOutput::fail(std::string_view action) const {
    throw Error("{}: cannot {}: {}", target_.string(), action, system_failure());
  }
}  // namespace sluice
