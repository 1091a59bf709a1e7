#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "HeterogeneousCore/Jit/interface/JitCache.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"

namespace sluice::detail {
  /// Binaries by key, in a folder that processes share. Trouble with the folder never fails a job.
  ///
  /// An entry holds a line "sluice-jit VERSION KEY_BYTES CRC64", the key, and the binary. The checksum covers both.
  class DiskCache {
   public:
    /// There may be no folder, and then nothing is kept.
    DiskCache(std::filesystem::path folder, std::uint64_t limit_bytes)
        : folder_(std::move(folder)), limit_bytes_(limit_bytes) {}

    /// Of the processes that lack the same entry, one calls `compile` and the others wait for it.
    std::string get(std::string const& key, std::function<std::string()> const& compile) const;

    jit_cache::Status status() const;
    void clear() const;

   private:
    std::filesystem::path path_of(std::string const& key) const;
    std::optional<std::string> read(std::string const& key) const;
    FileDescriptor lock(std::string const& key) const;
    void write(std::string const& key, std::string const& binary) const;
    void trim() const;
    void warn(std::string const& cause) const;

    std::filesystem::path folder_;
    std::uint64_t limit_bytes_;
  };
}  // namespace sluice::detail
