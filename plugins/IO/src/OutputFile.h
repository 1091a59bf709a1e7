#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"

namespace sluice::io {
  /// Whether `path` is standard output ("-"), an open descriptor, a device or a FIFO, and so is written in place.
  bool is_stream(std::string const& path);

  /// Whether `output` and `input`, either of which may be "-", are the same regular file.
  bool is_same_file(std::string const& output, std::string const& input);

  /// A file that appears under its name only when it is whole, or a stream.
  class OutputFile {
   public:
    explicit OutputFile(std::string const& path);
    OutputFile(OutputFile const&) = delete;
    OutputFile& operator=(OutputFile const&) = delete;
    /// Without `publish`, leaves no trace.
    ~OutputFile();

    /// After an interrupt, a stream whose reader has stalled or gone is given up, so that other outputs can be kept.
    void write(std::string_view bytes);
    void publish();

    /// Leaves `target` as it is, and gives the file another name in the same folder.
    void publish_as(std::filesystem::path const& path);

    /// For a library that writes the file itself. Unless it is a stream, it can read and seek too.
    int descriptor() const { return file_.number(); }

    /// Where the file will appear, with links followed. Empty for a stream.
    std::filesystem::path const& target() const { return target_; }

   private:
    void open_descriptor(int number);
    void open_device();
    void open_temporary();
    bool wait_until_writable() const;
    [[noreturn]] void fail(std::string_view action) const;

    std::string name_;
    std::filesystem::path target_;
    std::filesystem::path temporary_;  ///< Empty while the file has no name.
    detail::FileDescriptor file_;
  };
}  // namespace sluice::io
