#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  /// What changes when a file is written to or replaced. For what is no regular file, only the latter.
  struct FileStamp {
    FileStamp() = default;
    explicit FileStamp(struct stat const& status) : inode(status.st_ino), is_folder(S_ISDIR(status.st_mode)) {
      if (!S_ISREG(status.st_mode)) return;
      bytes = status.st_size;
      seconds = status.st_mtim.tv_sec;
      nanoseconds = status.st_mtim.tv_nsec;
    }

    bool operator==(FileStamp const&) const = default;

    std::uint64_t inode = 0;  ///< 0 if there is no such file.
    bool is_folder = false;
    std::uint64_t bytes = 0;
    std::int64_t seconds = 0;
    std::int64_t nanoseconds = 0;
  };

  /// Of "-", that of standard input.
  inline FileStamp stamp_of(std::string const& file) {
    struct stat status{};
    return (file == "-" ? ::fstat(STDIN_FILENO, &status) : ::stat(file.c_str(), &status)) == 0 ? FileStamp(status)
                                                                                               : FileStamp();
  }

  [[noreturn]] inline void throw_changed_input(std::string_view name) {
    throw Error("{}: the input has changed while it was read; try again when nothing writes to it", name);
  }
}  // namespace sluice
