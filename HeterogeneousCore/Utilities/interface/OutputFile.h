#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Publication.h"

namespace sluice {
  /// Whether `path` is standard output ("-"), an open descriptor, a device or a FIFO, and so is written in place.
  SLUICE_API bool is_stream(std::string const& path);

  /// Whether `output` and `input`, either of which may be "-", are the same regular file.
  SLUICE_API bool is_same_file(std::string const& output, std::string const& input);

  /// Throws `ConfigError` if they are.
  SLUICE_API void require_not_input(std::string const& output, std::string const& input);

  /// A file that appears under its name only when it is whole, or a stream. Until then it leaves no trace.
  class SLUICE_API OutputFile {
   public:
    explicit OutputFile(std::string const& path);

    /// After an interrupt, a stream whose reader has stalled or gone is given up, so that other outputs can be kept.
    void write(std::string_view bytes);

    /// Ends the file, which appears when the publication is committed. If it tells of another file, which is there
    /// already, it takes the permissions of that `model`. Throws for a stream that was given up.
    void stage(Publication& publication, std::filesystem::path const& model = {});

    /// The same, under another name in the folder of `target`, which stays as it is.
    void stage_as(Publication& publication, std::filesystem::path const& path);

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
    std::unique_ptr<StagedOutput> temporary_;  ///< Null if the file has no name.
    FileDescriptor file_;
  };
}  // namespace sluice
