#include "HeterogeneousCore/Launch/src/CuFile.h"

#include <fcntl.h>

#include <array>

#include "HeterogeneousCore/Device/interface/NvidiaLibrary.h"
#include "HeterogeneousCore/Device/interface/detail/RelaxedCapture.h"

namespace sluice::detail {
  namespace {
    // The layouts of cufile.h, which a build need not have.
    struct Status {
      int code;
      int cuda_code;
    };

    struct Description {
      int type = 1;  // A POSIX descriptor.
      alignas(void*) int descriptor = -1;
      void const* operations = nullptr;
    };

    struct Properties {
      std::array<unsigned, 2> version;
      std::array<std::size_t, 2> sizes;
      unsigned status_flags;
      unsigned control_flags;
      std::array<std::byte, 256> rest;
    };

    constexpr unsigned allows_compatibility_mode = 1U << 1U;

    void check(Status status, char const* call) {
      if (status.code != 0) throw Unavailable("{} failed with status {}", call, status.code);
    }
  }  // namespace

  /// It is never closed, since another library may use it too.
  struct CuFile::Driver {
    using Move = ssize_t(void* handle, void* memory, std::size_t bytes, off_t file_offset, off_t memory_offset);

    explicit Driver(Backend backend) : library({"cufile", 0, "nvidia-cufile"}, backend) {
      RelaxedCapture const relaxed(backend);
      check(open(), "cuFileDriverOpen");
      Properties properties{};
      is_direct = describe(&properties).code == 0 && (properties.control_flags & allows_compatibility_mode) == 0;
    }

    NvidiaLibrary library;
    Status (*open)() = library.function("cuFileDriverOpen");
    Status (*describe)(Properties*) = library.function("cuFileDriverGetProperties");
    Status (*register_file)(void**, Description*) = library.function("cuFileHandleRegister");
    void (*deregister_file)(void*) = library.function("cuFileHandleDeregister");
    Move* read = library.function("cuFileRead");
    Move* write = library.function("cuFileWrite");
    bool is_direct = false;
  };

  CuFile::CuFile(Backend backend, std::filesystem::path const& path, bool is_writable)
      : driver_(loaded_once<Driver>(backend)),
        file_(::open(path.c_str(), (is_writable ? O_RDWR : O_RDONLY) | O_DIRECT | O_CLOEXEC)) {
    if (!file_.is_open()) throw Unavailable("the file cannot be opened with O_DIRECT: {}", system_failure());
    Description description{.descriptor = file_.number()};
    check(driver_.register_file(&handle_, &description), "cuFileHandleRegister");
  }

  CuFile::~CuFile() { driver_.deregister_file(handle_); }

  bool CuFile::is_direct() const { return driver_.is_direct; }

  void CuFile::move(Direction direction, FileRun run) const {
    bool const reads = direction == Direction::read;
    for (std::size_t done = 0; done < run.bytes;) {
      auto const count = (reads ? driver_.read : driver_.write)(handle_, run.memory + done, run.bytes - done,
                                                                static_cast<off_t>(run.offset + done), 0);
      if (count <= 0) {
        auto const cause = count == -1 ? system_failure() : count == 0 ? "no bytes" : fmt::format("status {}", -count);
        throw Unavailable("{} failed: {}", reads ? "cuFileRead" : "cuFileWrite", cause);
      }
      done += count;
    }
  }
}  // namespace sluice::detail
