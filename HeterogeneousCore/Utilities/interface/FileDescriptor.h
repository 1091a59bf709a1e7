#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace sluice {
  /// Owns an open file.
  class FileDescriptor {
   public:
    FileDescriptor() = default;
    explicit FileDescriptor(int number) : number_(number) {}
    FileDescriptor(FileDescriptor const&) = delete;
    FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    FileDescriptor& operator=(FileDescriptor const&) = delete;
    FileDescriptor& operator=(FileDescriptor&& other) noexcept {
      std::swap(number_, other.number_);
      return *this;
    }
    ~FileDescriptor() { close(); }

    int number() const { return number_; }
    bool is_open() const { return number_ >= 0; }

    /// Waits until the disk has what was written. A file system that cannot do so counts as no failure.
    bool sync() const { return ::fsync(number_) == 0 || errno == EINVAL; }

    /// False if the system reports a failure, as network file systems do for late write errors.
    bool close() { return !is_open() || ::close(std::exchange(number_, -1)) == 0; }

   private:
    int number_ = -1;
  };

  /// The cause of the system call that has just failed.
  inline std::string system_failure() { return std::generic_category().message(errno); }
}  // namespace sluice
