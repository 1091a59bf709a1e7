#pragma once

#include <filesystem>

#include "HeterogeneousCore/Device/interface/Backend.h"
#include "HeterogeneousCore/Launch/src/FileRuns.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"

namespace sluice::detail {
  /// A file that is open for NVIDIA's cuFile. Whatever keeps that from working is thrown as `Unavailable`.
  class CuFile {
   public:
    CuFile(Backend backend, std::filesystem::path const& path, bool is_writable);
    CuFile(CuFile const&) = delete;
    CuFile& operator=(CuFile const&) = delete;
    ~CuFile();

    /// Only with its compatibility mode off does success prove that the bytes passed the host by.
    bool is_direct() const;

    /// It is ordered with no stream. The device's context must be current.
    void move(Direction direction, FileRun run) const;

   private:
    struct Driver;

    Driver const& driver_;
    FileDescriptor file_;
    void* handle_ = nullptr;
  };
}  // namespace sluice::detail
