#include "HeterogeneousCore/Jit/src/LoadProgram.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <atomic>
#include <filesystem>
#include <future>

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Jit/src/embedded/Word.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"

namespace sluice::detail {
  namespace {
    struct Loaded {
      std::string name;
      std::shared_ptr<FileDescriptor const> file;  ///< Of a watched kernel, whose lines are looked up in it.
      std::shared_ptr<void const> code;
      std::shared_ptr<void const> segmented_code;
      KernelInfo info{};
      KernelInfo segmented{};
    };

    /// The loader takes a path that it has seen for the library that it has, and the number of a file is used again.
    /// So each load spells its path in a way of its own.
    std::string unused_path(int file, bool stays_open) {
      static std::atomic<std::uint64_t> loads = 0;
      auto const thread = std::filesystem::read_symlink("/proc/thread-self").filename().string();
      auto path = stays_open ? "/proc/self/fd/" : fmt::format("/proc/self/task/{}/fd/", thread);
      for (auto digits = ++loads; digits != 0; digits /= 2) path += digits % 2 == 0 ? "./" : ".//";
      return path + std::to_string(file);
    }

    /// Debuggers and sanitizers open a library's path later, and hang or crash on whatever file has its number then.
    /// A path through a thread that has ended leads nowhere.
    void* open_library(FileDescriptor const& file, std::string const& name, bool stays_open) {
      auto const open = [&] {
        void* const library = ::dlopen(unused_path(file.number(), stays_open).c_str(), RTLD_NOW | RTLD_LOCAL);
        if (!library) throw Error("cannot load the compiled kernel '{}': {}", name, ::dlerror());
        return library;
      };
      return std::async(std::launch::async, open).get();
    }

    struct RowsStopped {};

    [[noreturn]] void throw_rows_stopped() { throw RowsStopped(); }

    /// Compiled code cannot catch. The rows have failed their check before they stop.
    void run_until_stopped(decltype(KernelInfo::vector_entry) rows, void const* packed, Index begin, Index end) {
      try {
        rows(packed, begin, end);
      } catch (RowsStopped const&) {
        return;
      }
    }

    /// From memory, so that what is loaded is what was checked, and no folder has to allow execution.
    void load_on_host(std::string const& binary, Loaded& loaded) {
      auto const held = std::make_shared<FileDescriptor const>(::memfd_create("sluice-kernel", MFD_CLOEXEC));
      auto const& file = *held;
      if (!file.is_open() || !write_whole(file.number(), binary)) {
        throw Error("cannot hold the compiled kernel '{}' in memory: {}", loaded.name, system_failure());
      }
      void* const library = open_library(file, loaded.name, loaded.info.is_watched);
      loaded.code = std::shared_ptr<void>(library, ::dlclose);
      if (loaded.info.is_watched) loaded.file = held;
      auto const symbol = [&](char const* name) {
        void* const found = ::dlsym(library, name);
        if (!found) throw Error("the compiled kernel '{}' has no {}", loaded.name, name);
        return found;
      };
      auto const find_entries = [&](KernelInfo& info, char const* entry, char const* vector_entry) {
        info.host_entry = reinterpret_cast<KernelInfo::HostEntry>(symbol(entry));
        info.vector_entry = reinterpret_cast<decltype(KernelInfo::vector_entry)>(symbol(vector_entry));
      };
      find_entries(loaded.info, "sluice_entry", "sluice_vector_entry");
      find_entries(loaded.segmented, "sluice_segmented_entry", "sluice_segmented_vector_entry");
      *static_cast<void (**)()>(symbol("sluice_stop_rows")) = throw_rows_stopped;
      *static_cast<decltype(&run_until_stopped)*>(symbol("sluice_run_until_stopped")) = run_until_stopped;
    }
  }  // namespace

  std::shared_ptr<KernelInfo const> load_program(Program const& program, std::string const& binary, Device device) {
    auto const loaded = std::make_shared<Loaded>();
    loaded->name = program.name;
    auto& info = loaded->info;
    info.name = loaded->name.c_str();
    auto const words = std::max<std::size_t>(program.words(), 1);
    info.row_bytes = sizeof(Extent) + words * sizeof(Word);
    info.items_per_block = block_threads;
    info.is_watched = program.is_watched;
    auto& segmented = loaded->segmented = info;
    segmented.row_bytes = sizeof(Segments) + words * (program.takes_events ? sizeof(Word) : sizeof(SegmentedWord));
    segmented.is_segmented = true;
    // On the host it adds to its batch's sums without atomics, so threads must never share one launch.
    if (program.takes_events && device.capabilities().is_host) segmented.items_per_block = 1 << 20;
    if (program.takes_events || words <= SLUICE_MOST_SEGMENTED_WORDS) info.segmented = &segmented;
    if (device.capabilities().runs_device_code) {
      loaded->code = device.impl().load_kernel(binary, "sluice_entry");
      info.device_kernel = loaded->code.get();
      if (info.segmented) loaded->segmented_code = device.impl().load_kernel(binary, "sluice_segmented_entry");
      segmented.device_kernel = loaded->segmented_code.get();
    } else {
      load_on_host(binary, *loaded);
    }
    return {loaded, &info};
  }
}  // namespace sluice::detail
