#pragma once

#include <filesystem>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice {
  /// Writes a line of CSV for each allocation, failure and free: thread, nanoseconds, action, address, bytes, stream,
  /// device.
  class SLUICE_API LoggingAdaptor final : public LayeredResource {
   public:
    /// A file that several adaptors may share.
    class SLUICE_API Log {
     public:
      /// Replaces the file. Throws `Error` if it cannot.
      explicit Log(std::filesystem::path const& path);
      ~Log();

      /// Throws `Error` if any line could not be written.
      void flush();

     private:
      friend class LoggingAdaptor;
      void write(char const* action, void const* data, std::size_t bytes, Stream const& stream) noexcept;

      struct State;
      std::unique_ptr<State> state_;
    };

    LoggingAdaptor(std::shared_ptr<MemoryResource> upstream, std::filesystem::path const& path);
    LoggingAdaptor(std::shared_ptr<MemoryResource> upstream, std::shared_ptr<Log> log);

    Log& log() const { return *log_; }

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;

    std::shared_ptr<Log> log_;
  };
}  // namespace sluice
