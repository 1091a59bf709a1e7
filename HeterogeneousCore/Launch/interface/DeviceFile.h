#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "HeterogeneousCore/Launch/interface/Queue.h"

namespace sluice {
  /// Bytes of a file, and their place in device memory. The span's capacity is their count.
  struct FileRange {
    std::uint64_t offset;
    DeviceSpan<std::byte> memory;
  };

  enum class FileRoute {
    host,    ///< The device is the CPU.
    pinned,  ///< Through pinned memory.
    cufile,  ///< Through cuFile, which was free to go through the host's memory.
    direct   ///< Through cuFile, which was not.
  };

  SLUICE_API std::string_view name_of(FileRoute route);

  struct FileTraffic {
    FileRoute route;     ///< Once it has fallen back, it stays so.
    std::string reason;  ///< Why it is not direct.
    std::uint64_t bytes = 0;
    std::uint64_t calls = 0;  ///< To the system or to cuFile.
  };

  /// A file whose ranges go to and from device memory. Neighbouring ranges are joined. Threads may share it, and its
  /// queues may be on any devices of the back end.
  class SLUICE_API DeviceFile {
   public:
    enum class Access {
      read,
      write  ///< And read. The file is made if it is missing, and keeps the bytes that are not written.
    };

    DeviceFile(Backend backend, std::filesystem::path const& path, Access access = Access::read);
    DeviceFile(DeviceFile&&) noexcept;
    ~DeviceFile();

    /// Reads the file during the call; the launcher's later commands find the bytes in place. In a module or a batch,
    /// all of them are held in pinned memory until that ends. Throws if the file ends before a range does.
    void read(Launcher& launcher, std::span<FileRange const> ranges) const;

    /// Waits for the queue, and returns when the bytes are in the file.
    void write(Queue& queue, std::span<FileRange const> ranges) const;

    FileTraffic traffic() const;

   private:
    class State;
    std::unique_ptr<State> state_;
  };
}  // namespace sluice
