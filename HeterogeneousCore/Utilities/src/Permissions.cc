#include "HeterogeneousCore/Utilities/src/Permissions.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <string>

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    bool copy_access_list(char const* name, fs::path const& from, fs::path const& to) {
      auto const size = ::getxattr(from.c_str(), name, nullptr, 0);
      if (size <= 0) {
        ::removexattr(to.c_str(), name);  // It may have inherited one.
        return true;
      }
      std::string list(size, '\0');
      return ::getxattr(from.c_str(), name, list.data(), list.size()) == size &&
             ::setxattr(to.c_str(), name, list.data(), list.size(), 0) == 0;
    }

    /// `group` is for what has no namesake.
    bool copy_permissions_below(fs::path const& from, fs::path const& to, gid_t group) {
      struct stat earlier{};
      struct stat made{};
      if (::lstat(to.c_str(), &made) != 0) return false;
      bool const has_namesake =
          ::lstat(from.c_str(), &earlier) == 0 && ((earlier.st_mode ^ made.st_mode) & S_IFMT) == 0;
      if (!has_namesake) {
        earlier = made;
        earlier.st_gid = group;
      }
      if (S_ISDIR(made.st_mode)) {
        for (auto const& entry : fs::directory_iterator(to)) {
          if (!copy_permissions_below(from / entry.path().filename(), entry, earlier.st_gid)) return false;
        }
      }
      // Only root may give a file away, and others only to a group of theirs.
      bool const keeps_group =
          (made.st_uid != earlier.st_uid && ::chown(to.c_str(), earlier.st_uid, earlier.st_gid) == 0) ||
          made.st_gid == earlier.st_gid || ::chown(to.c_str(), made.st_uid, earlier.st_gid) == 0;
      if (!has_namesake) return true;
      if (!copy_access_list("system.posix_acl_access", from, to)) return false;
      if (S_ISDIR(made.st_mode) && !copy_access_list("system.posix_acl_default", from, to)) return false;
      auto mode = earlier.st_mode & (S_ISDIR(made.st_mode) ? ALLPERMS : ACCESSPERMS);
      // Another group must not gain what the earlier one was allowed.
      if (!keeps_group) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3U;
      // File systems without modes, such as FAT, refuse.
      return ::chmod(to.c_str(), mode) == 0 || errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS;
    }
  }  // namespace

  bool copy_permissions(fs::path const& from, fs::path const& to) {
    struct stat made{};
    return ::lstat(to.c_str(), &made) == 0 && copy_permissions_below(from, to, made.st_gid);
  }
}  // namespace sluice::detail
