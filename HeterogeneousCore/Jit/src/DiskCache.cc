#include "HeterogeneousCore/Jit/src/DiskCache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <boost/crc.hpp>
#include <chrono>
#include <cstdio>
#include <thread>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;
    using namespace std::chrono_literals;

    constexpr std::string_view entry_ending = ".sluice-jit";
    constexpr std::size_t hash_digits = 16;
    constexpr std::size_t largest_entry = std::size_t{1} << 30;
    /// The holder of a lock may be stopped, and then it is quicker to compile.
    constexpr auto longest_wait = 60s;
    constexpr auto abandoned_after = 1h;

    std::uint64_t checksum(std::string_view bytes) {
      boost::crc_optimal<64, 0x42f0e1eba9ea3693, ~std::uint64_t{0}, ~std::uint64_t{0}, true, true> crc;
      crc.process_bytes(bytes.data(), bytes.size());
      return crc.checksum();
    }

    std::string first_line(std::size_t key_bytes, std::string_view rest) {
      return fmt::format("sluice-jit 1 {} {:016x}\n", key_bytes, checksum(rest));
    }

    /// An entry is code that will run, so it must be the user's own.
    bool is_trusted(int file) {
      struct stat status{};
      return ::fstat(file, &status) == 0 && status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
    }

    bool make_private_folders(fs::path const& folder) {
      if (::mkdir(folder.c_str(), S_IRWXU) == 0 || errno == EEXIST) return true;
      if (errno != ENOENT || !folder.has_relative_path() || !make_private_folders(folder.parent_path())) return false;
      return ::mkdir(folder.c_str(), S_IRWXU) == 0 || errno == EEXIST;
    }

    struct OwnFile {
      fs::path path;
      std::uint64_t bytes;
      fs::file_time_type used;
      bool is_whole;  ///< Otherwise it is being written, or its writer was killed.
    };

    /// Any of them may go at any time.
    std::vector<OwnFile> own_files(fs::path const& folder) {
      std::vector<OwnFile> files;
      std::error_code failure;
      for (fs::directory_iterator at(folder, failure), end; !failure && at != end; at.increment(failure)) {
        auto const name = at->path().filename().string();
        if (name.find_first_not_of("0123456789abcdef") != hash_digits || name.find(entry_ending) != hash_digits)
          continue;
        std::error_code gone;
        auto const bytes = at->file_size(gone);
        if (!gone) files.push_back({at->path(), bytes, at->last_write_time(gone), name.ends_with(entry_ending)});
      }
      return files;
    }
  }  // namespace

  std::string DiskCache::get(std::string const& key, std::function<std::string()> const& compile) const {
    if (folder_.empty()) {
      warn("there is no cache folder, since neither SLUICE_CACHE_DIR nor HOME is set");
      return compile();
    }
    if (auto found = read(key)) return std::move(*found);
    auto const held = lock(key);
    if (auto found = read(key)) return std::move(*found);
    auto binary = compile();
    write(key, binary);
    trim();
    return binary;
  }

  fs::path DiskCache::path_of(std::string const& key) const {
    return folder_ / fmt::format("{:016x}{}", checksum(key), entry_ending);
  }

  std::optional<std::string> DiskCache::read(std::string const& key) const {
    FileDescriptor const file(::open(path_of(key).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    auto const entry =
        file.is_open() && is_trusted(file.number()) ? read_whole(file.number(), largest_entry) : std::nullopt;
    if (!entry) return std::nullopt;
    auto const rest = std::string_view(*entry).substr(entry->find('\n') + 1);
    if (!entry->starts_with(first_line(key.size(), rest)) || !rest.starts_with(key)) return std::nullopt;
    ::futimens(file.number(), nullptr);
    return std::string(rest.substr(key.size()));
  }

  // One byte of one file for each key. The system lets go of it when the file is closed, or its process ends.
  FileDescriptor DiskCache::lock(std::string const& key) const {
    if (!make_private_folders(folder_)) return {};
    FileDescriptor file(::open((folder_ / "sluice-jit.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    struct flock byte{};
    byte.l_type = F_WRLCK;
    byte.l_start = static_cast<off_t>(checksum(key) % INT32_MAX);
    byte.l_len = 1;
    auto const deadline = std::chrono::steady_clock::now() + longest_wait;
    while (::fcntl(file.number(), F_OFD_SETLK, &byte) != 0 && (errno == EAGAIN || errno == EACCES) &&
           std::chrono::steady_clock::now() < deadline) {
      if (interrupted()) throw Error("it was waiting for another process to compile the same code");
      std::this_thread::sleep_for(5ms);
    }
    return file;
  }

  void DiskCache::write(std::string const& key, std::string const& binary) const {
    auto const path = path_of(key);
    auto const rest = key + binary;
    auto partial = path.string() + ".XXXXXX";
    FileDescriptor file(make_private_folders(folder_) ? ::mkostemp(partial.data(), O_CLOEXEC) : -1);
    bool const is_made = file.is_open();
    if (is_made && write_whole(file.number(), first_line(key.size(), rest) + rest) && file.close()) {
      // If the file has gone, the cache was cleared meanwhile.
      if (::rename(partial.c_str(), path.c_str()) == 0 || errno == ENOENT) return;
    }
    auto const cause = system_failure();
    if (is_made) ::unlink(partial.c_str());
    warn(fmt::format("cannot write to the cache folder '{}': {}", folder_.string(), cause));
  }

  void DiskCache::trim() const {
    auto files = own_files(folder_);
    std::ranges::sort(files, std::greater{}, &OwnFile::used);
    std::uint64_t bytes = 0;
    for (auto const& file : files) {
      if (file.is_whole) bytes += file.bytes;
      bool const goes =
          file.is_whole ? bytes > limit_bytes_ : fs::file_time_type::clock::now() - file.used > abandoned_after;
      if (goes) ::unlink(file.path.c_str());
    }
  }

  jit_cache::Status DiskCache::status() const {
    jit_cache::Status status{.folder = folder_, .limit_bytes = limit_bytes_};
    for (auto const& file : own_files(folder_)) {
      status.programs += file.is_whole ? 1 : 0;
      status.bytes += file.bytes;
    }
    return status;
  }

  void DiskCache::clear() const {
    for (auto const& file : own_files(folder_)) {
      if (::unlink(file.path.c_str()) != 0 && errno != ENOENT) {
        throw Error("cannot remove '{}': {}", file.path.string(), system_failure());
      }
    }
  }

  void DiskCache::warn(std::string const& cause) const {
    static std::atomic_flag has_warned;
    if (has_warned.test_and_set()) return;
    std::fprintf(stderr, "sluice: warning: %s; compiled code is not kept for later runs\n", cause.c_str());
  }
}  // namespace sluice::detail
