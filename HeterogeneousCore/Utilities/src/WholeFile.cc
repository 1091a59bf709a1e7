#include "HeterogeneousCore/Utilities/interface/WholeFile.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"

namespace sluice {
  std::optional<std::string> read_whole(int file, std::size_t most_bytes) {
    struct stat status{};
    if (::fstat(file, &status) != 0) return std::nullopt;
    if (!S_ISREG(status.st_mode) || std::cmp_greater(status.st_size, most_bytes)) {
      errno = S_ISDIR(status.st_mode) ? EISDIR : S_ISREG(status.st_mode) ? EFBIG : EINVAL;
      return std::nullopt;
    }
    std::string bytes(status.st_size, '\0');
    std::size_t done = 0;
    while (done < bytes.size()) {
      auto const count = ::read(file, bytes.data() + done, bytes.size() - done);
      if (count == 0) break;
      if (count < 0 && errno != EINTR) return std::nullopt;
      if (count > 0) done += count;
    }
    bytes.resize(done);
    return bytes;
  }

  std::optional<std::string> read_whole(std::filesystem::path const& file, std::size_t most_bytes) {
    // Opening a pipe would otherwise wait for its writer.
    FileDescriptor const opened(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    return opened.is_open() ? read_whole(opened.number(), most_bytes) : std::nullopt;
  }

  bool write_whole(int file, std::string_view bytes) {
    while (!bytes.empty()) {
      auto const count = ::write(file, bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) return false;
      if (count > 0) bytes.remove_prefix(count);
    }
    return true;
  }
}  // namespace sluice
