#include "HeterogeneousCore/Framework/src/JobIdentity.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include <algorithm>
#include <boost/crc.hpp>

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    std::vector<fs::path> named_files(Pipeline const& pipeline, bool written) {
      std::vector<fs::path> files;
      for (auto const number : pipeline.order) {
        auto const& module = *pipeline.modules[number].object;
        for (auto const* const parameter : module.parameters) {
          bool const is_output = parameter->key == "path" && kind_of(module) == "writer";
          if (!parameter->names_files() || is_output != written) continue;
          std::ranges::copy(parameter->texts(), std::back_inserter(files));
        }
      }
      return files;
    }

    /// A job's own output folder, and its batch system's logs, may lie among the inputs.
    bool may_be_input(fs::path const& file) {
      std::error_code missing;
      auto const extension = file.extension();
      return fs::is_regular_file(file, missing) && !file.filename().string().starts_with('.') && extension != ".log" &&
             extension != ".out" && extension != ".err";
    }

    std::vector<fs::path> read_files(Pipeline const& pipeline) {
      std::vector<fs::path> files;
      for (auto const& input : named_files(pipeline, false)) {
        std::error_code no_folder;
        std::vector<fs::path> inside(fs::directory_iterator(input, no_folder), {});
        std::ranges::sort(inside);
        std::ranges::copy_if(inside, std::back_inserter(files), may_be_input);
        if (no_folder) files.push_back(input);
      }
      return files;
    }

    struct stat status_of(fs::path const& file) {
      struct stat status{};
      ::stat(file.c_str(), &status);
      return status;
    }
  }  // namespace

  std::vector<fs::path> written_files(Pipeline const& pipeline) { return named_files(pipeline, true); }

  std::string input_sizes(Pipeline const& pipeline) {
    std::string text;
    for (auto const& file : read_files(pipeline)) {
      text += fmt::format("{} {}\n", file.filename().string(), status_of(file).st_size);
    }
    return text;
  }

  std::string change_times(Pipeline const& pipeline) {
    auto files = read_files(pipeline);
    for (auto const number : pipeline.order) {
      auto const& module = *pipeline.modules[number].object;
      if (Dl_info library{}; ::dladdr(&typeid(module), &library) != 0) files.emplace_back(library.dli_fname);
    }
    std::string text;
    for (auto const& file : files) {
      auto const time = status_of(file).st_mtim;
      text += fmt::format("{} {}.{}\n", file.filename().string(), time.tv_sec, time.tv_nsec);
    }
    return text;
  }

  std::string digest_of(std::string const& text) {
    boost::crc_32_type checksum;
    checksum.process_bytes(text.data(), text.size());
    return fmt::format("{:08x}", checksum.checksum());
  }
}  // namespace sluice::detail
