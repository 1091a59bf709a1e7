#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/ByteStream.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/FileStamp.h"

namespace sluice {
  using Deadline = std::chrono::steady_clock::time_point;

  /// How long a whole event is held back for others that a pipe has yet to deliver.
  inline constexpr std::chrono::milliseconds pipe_patience(20);

  /// What messages call the input at `path`.
  SLUICE_API std::string input_name(std::string const& path);

  /// Whether `path` may have to be waited for, and gives each byte to only one reader.
  SLUICE_API bool is_pipe(std::string const& path);

  /// For dealing files out to shards: where each would start if they were one, and then where that would end.
  /// Throws a `ConfigError` for a pipe, and an `Error` for a file that is missing.
  SLUICE_API std::vector<std::uint64_t> starts_of_files(std::vector<std::string> const& paths);

  /// The bytes of a file, pipe or device; "-" is standard input.
  /// After an interrupt a pipe only falls quiet and never ends, since its writer may have been stopped in mid-event.
  class SLUICE_API InputFile final : public ByteStream {
   public:
    explicit InputFile(std::string const& path);

    /// Throws if a regular file has changed since it was opened.
    std::optional<std::size_t> read(std::span<char> into) override;

    /// Returns whether `read` has something to report, after waiting for it until `deadline` or an interrupt.
    bool wait(Deadline deadline) const;

    /// Keeps what is read until `rewind`, after which it is read again. That works for a pipe too.
    void remember() { remembers_ = true; }
    void rewind();

    /// Has a regular file go on at `begin`, and end at `end`.
    void keep_to(std::size_t begin, std::size_t end);

    /// From 0 to 1, if the size is known. The last `unused` bytes do not count.
    std::optional<double> share_read(std::size_t unused = 0) const;

    std::string const& name() const { return name_; }

   private:
    bool is_readable(std::chrono::milliseconds timeout) const;
    bool was_cut_short();
    void require_unchanged() const;

    std::string name_;
    FileDescriptor file_;
    FileStamp stamp_;
    bool regular_ = false;
    bool ended_ = false;
    std::size_t size_ = 0;
    std::size_t bytes_read_ = 0;
    std::size_t most_bytes_ = SIZE_MAX;
    bool remembers_ = false;
    std::string remembered_;  ///< From the start of the file.
  };
}  // namespace sluice
