#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sluice::io::test {
  /// A folder that goes away with the test.
  class Scratch {
   public:
    Scratch() : folder_((std::filesystem::temp_directory_path() / "sluice-csv-XXXXXX").string()) {
      if (::mkdtemp(folder_.data()) == nullptr) {
        throw std::runtime_error("cannot make " + folder_);
      }
    }
    Scratch(Scratch const&) = delete;
    Scratch& operator=(Scratch const&) = delete;
    ~Scratch() {
      std::error_code ignored;
      std::filesystem::remove_all(folder_, ignored);
    }

    std::string path(std::string const& name) const { return folder_ + "/" + name; }

    std::string write(std::string const& name, std::string_view bytes) const {
      std::ofstream(path(name), std::ios::binary) << bytes;
      return path(name);
    }

    std::string read(std::string const& name) const {
      std::ifstream file(path(name), std::ios::binary);
      return {std::istreambuf_iterator<char>(file), {}};
    }

    auto entries() const { return std::distance(std::filesystem::directory_iterator(folder_), {}); }

   private:
    std::string folder_;
  };
}  // namespace sluice::io::test
