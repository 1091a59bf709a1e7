#include "HeterogeneousCore/Utilities/interface/OutputFile.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>

#include <charconv>
#include <chrono>
#include <cstdio>
#include <optional>
#include <thread>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

namespace sluice {
  namespace {
    namespace fs = std::filesystem;

    constexpr std::chrono::milliseconds writer_poll_interval(20);
    constexpr std::chrono::milliseconds stalled_reader_patience(2000);
    constexpr int most_links = 40;
    constexpr mode_t new_file_mode = 0666;
    constexpr char const* own_descriptors = "/proc/self/fd";

    std::string descriptor_path(int number) { return fmt::format("{}/{}", own_descriptors, number); }

    /// The number of the descriptor that `path` is, as /dev/fd/3 is.
    std::optional<int> descriptor_number(fs::path const& path) {
      auto const name = path.filename().string();
      int number = 0;
      std::error_code unreadable;
      bool const numbered = std::from_chars(name.data(), name.data() + name.size(), number).ec == std::errc{};
      return numbered && fs::equivalent(path.parent_path(), own_descriptors, unreadable) ? std::optional(number)
                                                                                         : std::nullopt;
    }

    /// Follows links, also to a file that does not exist yet, but not through a descriptor.
    fs::path follow_links(fs::path path) {
      for (int links = 0; links < most_links && !descriptor_number(path); ++links) {
        std::error_code no_link;
        auto const target = fs::read_symlink(path, no_link);
        if (no_link) break;
        path = path.parent_path() / target;
      }
      return path;
    }

    std::optional<struct stat> status_of_file_or(std::string const& path, int standard_stream) {
      struct stat status{};
      auto const result = path == "-" ? ::fstat(standard_stream, &status) : ::stat(path.c_str(), &status);
      return result == 0 ? std::optional(status) : std::nullopt;
    }
  }  // namespace

  bool is_stream(std::string const& path) {
    std::error_code absent;
    return path == "-" || descriptor_number(follow_links(path)) || fs::is_other(path, absent);
  }

  bool is_same_file(std::string const& output, std::string const& input) {
    auto const written = status_of_file_or(output, STDOUT_FILENO);
    auto const read = status_of_file_or(input, STDIN_FILENO);
    return written && read && S_ISREG(written->st_mode) && written->st_dev == read->st_dev &&
           written->st_ino == read->st_ino;
  }

  void require_not_input(std::string const& output, std::string const& input) {
    if (is_same_file(output, input)) throw ConfigError("the output is also the input '{}'; choose another", input);
  }

  OutputFile::OutputFile(std::string const& path) : name_(path == "-" ? "<stdout>" : path) {
    if (auto const number = path == "-" ? STDOUT_FILENO : descriptor_number(follow_links(path))) {
      open_descriptor(*number);
    } else if (is_stream(path)) {
      open_device();
    } else {
      target_ = fs::absolute(follow_links(path));
      open_temporary();
    }
    if (!file_.is_open()) fail("write");
  }

  void OutputFile::open_descriptor(int number) {
    // Opened anew, a pipe can be non-blocking for us alone, so an interrupt is noticed while its reader stalls.
    if (auto const status = status_of_file_or("-", number); status && S_ISFIFO(status->st_mode)) {
      file_ = FileDescriptor(::open(descriptor_path(number).c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK));
    }
    if (!file_.is_open()) file_ = FileDescriptor(::fcntl(number, F_DUPFD_CLOEXEC, 0));
  }

  void OutputFile::open_device() {
    std::error_code absent;
    bool const is_fifo = fs::is_fifo(name_, absent);
    while (true) {
      file_ = FileDescriptor(::open(name_.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
      if (file_.is_open() || !is_fifo || errno != ENXIO) return;
      if (interrupted()) throw Error("interrupted while waiting for a reader of {}", name_);
      std::this_thread::sleep_for(writer_poll_interval);
    }
  }

  void OutputFile::open_temporary() {
    auto const earlier = status_of_file_or(name_, STDOUT_FILENO);
    if (earlier ? ::access(name_.c_str(), W_OK) != 0 : errno != ENOENT) fail("write");
    if ((earlier && S_ISDIR(earlier->st_mode)) || !target_.has_filename())
      throw Error("{}: is a directory; name a file to write", name_);
    // A file without a name vanishes even if the process is killed. Not every file system has them.
    if (::access(own_descriptors, X_OK) == 0) {
      auto const folder = target_.parent_path() / ".";
      file_ = FileDescriptor(::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, new_file_mode));
    }
    if (!file_.is_open()) {
      temporary_ = std::make_unique<StagedOutput>(target_, StagedOutput::Kind::file);
      file_ = FileDescriptor(::open(temporary_->path().c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, new_file_mode));
    }
  }

  void OutputFile::write(std::string_view bytes) {
    while (!bytes.empty() && file_.is_open()) {
      auto const count = ::write(file_.number(), bytes.data(), bytes.size());
      if (count >= 0) {
        bytes.remove_prefix(static_cast<std::size_t>(count));
      } else if (errno == EAGAIN || errno == EINTR) {
        if (!wait_until_writable()) file_.close();
      } else if (errno == EPIPE && interrupted()) {
        file_.close();
      } else {
        fail("write");
      }
    }
  }

  /// False if the reader has stalled after an interrupt.
  bool OutputFile::wait_until_writable() const {
    bool const last_chance = interrupted();
    pollfd request{.fd = file_.number(), .events = POLLOUT, .revents = 0};
    auto const timeout = last_chance ? stalled_reader_patience : writer_poll_interval;
    return ::poll(&request, 1, static_cast<int>(timeout.count())) != 0 || !last_chance;
  }

  void OutputFile::stage(Publication& publication, fs::path const& model) {
    if (!file_.is_open()) throw Error("{}: its reader has stalled or gone", name_);
    if (!target_.empty() && (!temporary_ || temporary_->target() != target_)) {
      auto staged = std::make_unique<StagedOutput>(target_, StagedOutput::Kind::file);
      auto const named = staged->path();
      auto const result = temporary_ ? std::rename(temporary_->path().c_str(), named.c_str())
                                     : ::linkat(AT_FDCWD, descriptor_path(file_.number()).c_str(), AT_FDCWD,
                                                named.c_str(), AT_SYMLINK_FOLLOW);
      if (result != 0) fail("create");
      temporary_ = std::move(staged);
    }
    if (!file_.close()) fail("write");
    if (!temporary_) return;
    temporary_->take_permissions_of(model);
    publication.add(std::move(temporary_));
  }

  void OutputFile::stage_as(Publication& publication, fs::path const& path) {
    name_ = path;
    stage(publication, std::exchange(target_, fs::absolute(path)));
  }

  void OutputFile::fail(std::string_view action) const {
    throw Error("{}: cannot {}: {}", name_, action, system_failure());
  }
}  // namespace sluice
