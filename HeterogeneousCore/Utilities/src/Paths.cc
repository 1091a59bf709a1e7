#include "HeterogeneousCore/Utilities/interface/Paths.h"

namespace sluice {
  namespace fs = std::filesystem;

  fs::path resolved(fs::path path) {
    constexpr int most_links = 40;
    std::error_code error;
    for (int links = 0; links < most_links && fs::is_symlink(path, error); ++links) {
      path = path.parent_path() / fs::read_symlink(path, error);
    }
    auto const canonical = fs::weakly_canonical(fs::absolute(path, error), error);
    return error ? path : canonical;
  }
}  // namespace sluice
