// For LD_PRELOAD: watches the calls that change files under the folder FAULT_FOLDER, and makes one of them fail.
//
//   FAULT_LOG      a file that gets a line for each call: its name, and the path that it changes
//   FAULT_AT       the number of the call that fails with EIO, from 1
//   FAULT_KILLS    if set, that call kills the process instead
//   FAULT_LASTS    if set, all later calls fail too
//   FAULT_LIKE_NFS if set, files cannot be made without a name, and renames cannot exchange

#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define REAL(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

namespace {
  std::atomic<long> calls{0};

  bool fails(char const* call, char const* path) {
    char const* const folder = std::getenv("FAULT_FOLDER");
    if (!folder || std::strncmp(path, folder, std::strlen(folder)) != 0) return false;
    if (char const* const log = std::getenv("FAULT_LOG")) {
      std::array<char, PATH_MAX + 32> line{};
      auto const size = std::snprintf(line.data(), line.size(), "%s %s\n", call, path);
      auto const file = syscall(SYS_openat, AT_FDCWD, log, O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
      syscall(SYS_write, file, line.data(), size);
      syscall(SYS_close, file);
    }
    char const* const at = std::getenv("FAULT_AT");
    auto const past = at ? ++calls - std::atol(at) : -1;
    if (past < 0 || (past > 0 && !std::getenv("FAULT_LASTS"))) return false;
    if (std::getenv("FAULT_KILLS")) std::raise(SIGKILL);
    errno = EIO;
    return true;
  }

  bool fails(char const* call, int file) {
    std::array<char, 32> link{};
    std::array<char, PATH_MAX> path{};
    std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", file);
    auto const before = errno;
    syscall(SYS_readlinkat, AT_FDCWD, link.data(), path.data(), path.size() - 1);
    errno = before;
    return fails(call, path.data());
  }

  int refuse(int cause) {
    errno = cause;
    return -1;
  }
}  // namespace

extern "C" {
ssize_t write(int file, void const* data, size_t size) {
  return fails("write", file) ? -1 : REAL(write)(file, data, size);
}
int fsync(int file) { return fails("sync", file) ? -1 : REAL(fsync)(file); }
int fdatasync(int file) { return fails("sync", file) ? -1 : REAL(fdatasync)(file); }
int syncfs(int file) noexcept { return fails("syncfs", file) ? -1 : REAL(syncfs)(file); }
int rename(char const* from, char const* to) noexcept { return fails("rename", to) ? -1 : REAL(rename)(from, to); }
int link(char const* from, char const* to) noexcept { return fails("link", to) ? -1 : REAL(link)(from, to); }
int remove(char const* path) noexcept {
  // Only logged: after a failure to remove, litter is all that one could expect.
  if (!std::getenv("FAULT_AT")) fails("remove", path);
  return REAL(remove)(path);
}

int close(int file) {
  // The descriptor is gone even so.
  bool const is_due = (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY && fails("close", file);
  auto const result = REAL(close)(file);
  return is_due ? refuse(EIO) : result;
}

int linkat(int from_folder, char const* from, int to_folder, char const* to, int flags) noexcept {
  return fails("link", to) ? -1 : REAL(linkat)(from_folder, from, to_folder, to, flags);
}

int renameat2(int from_folder, char const* from, int to_folder, char const* to, unsigned flags) noexcept {
  if (flags != 0 && std::getenv("FAULT_LIKE_NFS")) return refuse(EINVAL);
  return fails("rename", to) ? -1 : REAL(renameat2)(from_folder, from, to_folder, to, flags);
}

int open(char const* path, int flags, ...) {
  bool const is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  if (is_unnamed && std::getenv("FAULT_LIKE_NFS")) return refuse(EOPNOTSUPP);
  std::va_list rest;
  va_start(rest, flags);
  mode_t const mode = is_unnamed || (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return REAL(open)(path, flags, mode);
}
}
