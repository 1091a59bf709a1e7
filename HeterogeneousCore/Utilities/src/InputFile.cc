#include "HeterogeneousCore/Utilities/interface/InputFile.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <thread>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

namespace sluice {
  namespace {
    constexpr int pipe_bytes = 1 << 20;
    constexpr std::chrono::milliseconds interrupt_interval(20);
    /// Ctrl-C goes to both ends of a pipe, and the writer may be gone a moment before our handler has run.
    constexpr std::chrono::milliseconds signal_delay(10);

    FileDescriptor open_input(std::string const& path) {
      // Without O_NONBLOCK, opening a FIFO would wait for its writer where no interrupt is noticed.
      return FileDescriptor(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                        : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    }
  }  // namespace

  std::string input_name(std::string const& path) { return path == "-" ? "<stdin>" : path; }

  bool is_pipe(std::string const& path) {
    struct stat status{};
    return path == "-" || (::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode));
  }

  std::vector<std::uint64_t> starts_of_files(std::vector<std::string> const& paths) {
    std::vector<std::uint64_t> starts{0};
    for (auto const& path : paths) {
      if (is_pipe(path)) throw ConfigError("{} is no plain file, so it cannot be dealt out in parts", input_name(path));
      struct stat status{};
      if (::stat(path.c_str(), &status) != 0) throw Error("{}: cannot open: {}", path, system_failure());
      // An empty one must be some shard's too, to be refused there.
      starts.push_back(starts.back() + std::max<std::uint64_t>(status.st_size, 1));
    }
    return starts;
  }

  InputFile::InputFile(std::string const& path) : name_(input_name(path)), file_(open_input(path)) {
    struct stat status{};
    if (!file_.is_open() || ::fstat(file_.number(), &status) != 0) {
      throw Error("{}: cannot open: {}", name_, system_failure());
    }
    if (S_ISDIR(status.st_mode)) throw Error("{}: is a directory; name the files in it", name_);
    stamp_ = FileStamp(status);
    regular_ = S_ISREG(status.st_mode);
    size_ = regular_ ? static_cast<std::size_t>(status.st_size) : 0;
    if (S_ISFIFO(status.st_mode)) {
      // A deeper pipe gives blocks worth parsing in parallel. A refusal costs only speed.
      ::fcntl(file_.number(), F_SETPIPE_SZ, pipe_bytes);
    }
  }

  std::optional<std::size_t> InputFile::read(std::span<char> into) {
    if (bytes_read_ < remembered_.size()) {
      auto const count = remembered_.copy(into.data(), into.size(), bytes_read_);
      bytes_read_ += count;
      return count;
    }
    while (regular_ || is_readable(std::chrono::milliseconds(0))) {
      auto const count = ::read(file_.number(), into.data(), std::min(into.size(), most_bytes_ - bytes_read_));
      if (count == 0 && was_cut_short()) break;
      if (count >= 0) {
        require_unchanged();
        bytes_read_ += static_cast<std::size_t>(count);
        if (remembers_) remembered_.append(into.data(), static_cast<std::size_t>(count));
        return static_cast<std::size_t>(count);
      }
      if (errno == EAGAIN) break;
      if (errno != EINTR) throw Error("{}: cannot read: {}", name_, system_failure());
    }
    return std::nullopt;
  }

  void InputFile::require_unchanged() const {
    struct stat status{};
    if (regular_ && (::fstat(file_.number(), &status) != 0 || FileStamp(status) != stamp_)) throw_changed_input(name_);
  }

  void InputFile::rewind() {
    remembers_ = false;
    bytes_read_ = 0;
  }

  void InputFile::keep_to(std::size_t begin, std::size_t end) {
    if (::lseek(file_.number(), static_cast<off_t>(begin), SEEK_SET) < 0) {
      throw Error("{}: cannot read: {}", name_, system_failure());
    }
    remembered_.clear();
    bytes_read_ = 0;
    size_ = most_bytes_ = end - begin;
  }

  std::optional<double> InputFile::share_read(std::size_t unused) const {
    if (size_ == 0) return std::nullopt;
    return std::min(static_cast<double>(bytes_read_ - unused) / static_cast<double>(size_), 1.0);
  }

  bool InputFile::wait(Deadline deadline) const {
    while (!interrupted() && std::chrono::steady_clock::now() < deadline) {
      if (bytes_read_ < remembered_.size() || is_readable(interrupt_interval)) return true;
    }
    return false;
  }

  bool InputFile::was_cut_short() {
    if (regular_) return false;
    if (!std::exchange(ended_, true) && !interrupted()) std::this_thread::sleep_for(signal_delay);
    return interrupted();
  }

  bool InputFile::is_readable(std::chrono::milliseconds timeout) const {
    pollfd request{.fd = file_.number(), .events = POLLIN, .revents = 0};
    return ::poll(&request, 1, static_cast<int>(timeout.count())) > 0;
  }
}  // namespace sluice
