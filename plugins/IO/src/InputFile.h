#pragma once

#include <chrono>
#include <string>

#include "plugins/IO/src/ByteStream.h"
#include "plugins/IO/src/FileDescriptor.h"

namespace sluice::io {
  /// What messages call the input at `path`.
  std::string input_name(std::string const& path);

  /// Whether `path` may have to be waited for, and gives each byte to only one reader.
  bool is_pipe(std::string const& path);

  /// The bytes of a file, pipe or device; "-" is standard input.
  class InputFile final : public ByteStream {
   public:
    explicit InputFile(std::string const& path);

    std::optional<std::size_t> read(std::span<char> into) override;

    /// Returns whether `read` has something to report, after waiting at most `timeout` for it.
    bool wait(std::chrono::milliseconds timeout) const;

    /// From 0 to 1, if the size is known.
    std::optional<double> share_read() const;

    std::string const& name() const { return name_; }

   private:
    std::string name_;
    FileDescriptor file_;
    bool regular_ = false;
    std::size_t size_ = 0;
    std::size_t bytes_read_ = 0;
  };
}  // namespace sluice::io
