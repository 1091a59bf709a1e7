#include "HeterogeneousCore/Framework/src/report/IdentifyJob.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <zlib.h>

#include <algorithm>
#include <set>

#include "HeterogeneousCore/Framework/interface/CompiledAtRunTime.h"
#include "HeterogeneousCore/Framework/src/graph/JobFiles.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/Paths.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    constexpr std::uint64_t most_bytes_digested = std::uint64_t{256} << 20;
    constexpr std::uint64_t digest_block_bytes = std::uint64_t{64} << 10;
    constexpr std::uint64_t sampled_blocks = 1024;

    /// A job's own output folder, and its batch system's logs, may lie among the inputs.
    bool may_be_input(fs::path const& file) {
      std::error_code missing;
      auto const extension = file.extension();
      return fs::is_regular_file(file, missing) && !file.filename().string().starts_with('.') && extension != ".log" &&
             extension != ".out" && extension != ".err";
    }

    /// With the files of each folder in its place.
    Paths with_folders_listed(Paths const& inputs) {
      Paths files;
      for (auto const& input : inputs) {
        std::error_code no_folder;
        Paths inside(fs::directory_iterator(input, no_folder), {});
        std::ranges::sort(inside);
        std::ranges::copy_if(inside, std::back_inserter(files), may_be_input);
        if (no_folder) files.push_back(input);
      }
      return files;
    }

    /// Of every `stride`th block of the files, counted through all.
    std::string digest_of_blocks(Paths const& files, std::uint64_t stride) {
      std::string digests;
      std::string block(digest_block_bytes, '\0');
      std::uint64_t number = 0;
      for (auto const& path : files) {
        FileDescriptor file;
        for (std::uint64_t at = 0, size = stamp_of(path).bytes; at < size; at += block.size()) {
          if (number++ % stride != 0) continue;
          if (!file.is_open()) file = FileDescriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
          // A folder may hold files that are not ours to read. Whoever needs one will say so.
          auto const count = ::pread(file.number(), block.data(), block.size(), static_cast<off_t>(at));
          digests += digest_of(std::string_view(block).substr(0, std::max<ssize_t>(count, 0)));
        }
      }
      return digest_of(digests);
    }

    std::string change_time(fs::path const& file) {
      auto const stamp = stamp_of(file);
      return fmt::format("{}.{}\n", stamp.seconds, stamp.nanoseconds);
    }

    fs::path library_with(void const* address) {
      Dl_info library{};
      return ::dladdr(address, &library) != 0 ? resolved(library.dli_fname) : fs::path();
    }

    fs::path core_library() { return library_with(&typeid(Module)); }

    /// In the order of the modules, which is the same wherever the libraries lie.
    Paths module_libraries(Graph const& graph) {
      Paths libraries;
      std::set<std::type_info const*> types;
      for (auto const number : graph.order) {
        auto const& module = *graph.modules[number].object;
        if (!types.insert(&typeid(module)).second) continue;
        auto library = library_with(&typeid(module));
        if (std::ranges::count(libraries, library) == 0) libraries.push_back(std::move(library));
      }
      return libraries;
    }

    std::string compiled_sources(Graph const& graph) {
      std::string digests;
      for (auto const number : graph.order) {
        auto const* const module = dynamic_cast<CompiledAtRunTime const*>(graph.modules[number].object.get());
        if (module) digests += digest_of(module->sources());
      }
      return digests;
    }
  }  // namespace

  JobIdentity identify(Graph const& graph) {
    std::string sizes;
    std::string contents;
    std::string places;
    std::string times;
    for (auto const& named : read_files(graph)) {
      auto const files = with_folders_listed(named);
      std::uint64_t bytes = 0;
      std::uint64_t blocks = 0;
      for (auto const& file : files) {
        auto const size = stamp_of(file).bytes;
        sizes += fmt::format("{} {}\n", file.filename().string(), size);
        bytes += size;
        blocks += divide_up(size, digest_block_bytes);
      }
      bool const is_sampled = bytes > most_bytes_digested;
      contents += digest_of_blocks(files, is_sampled ? divide_up(blocks, sampled_blocks) : 1);
      for (auto const& file : is_sampled ? files : Paths()) {
        // A shared folder has one inode on all hosts, and a file that is replaced stays in it.
        auto const folder = resolved(fs::absolute(file).parent_path());
        places += fmt::format("{} {}\n", folder.string(), stamp_of(folder).inode);
        times += change_time(file);
      }
    }
    // Sluice's version stands for the bundled plugins, whose builds may differ from host to host.
    auto plugins = module_libraries(graph);
    std::erase_if(plugins, [bundled = core_library().parent_path() / "sluice"](fs::path const& library) {
      return library.parent_path() == bundled;
    });
    return {digest_of(sizes), digest_of(contents), digest_of(compiled_sources(graph) + digest_of_blocks(plugins, 1)),
            places.empty() ? "" : digest_of(places), places.empty() ? "" : digest_of(times)};
  }

  std::string local_stamps(Graph const& graph) {
    auto text = compiled_sources(graph);
    for (auto const& named : read_files(graph)) {
      for (auto const& file : with_folders_listed(named)) {
        text += fmt::format("{} {} {}", file.string(), stamp_of(file).bytes, change_time(file));
      }
    }
    return digest_of(text);
  }

  std::string build_stamps(Graph const& graph) {
    auto text = change_time(core_library());
    for (auto const& library : module_libraries(graph)) text += change_time(library);
    return digest_of(text);
  }

  std::string digest_of(std::string_view text) {
    return fmt::format("{:08x}", ::crc32_z(0, reinterpret_cast<Bytef const*>(text.data()), text.size()));
  }
}  // namespace sluice::detail
