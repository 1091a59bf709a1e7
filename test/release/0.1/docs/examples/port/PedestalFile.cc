#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>

#include "HeterogeneousCore/Framework/interface/ConditionProducer.h"
#include "Products.h"

namespace {
  struct PedestalFile : sluice::ConditionProducer {
    HostOutput<Pedestals> pedestals{this, "pedestals"};
    Parameter<std::filesystem::path> file{this, "file", "Lines of: first run, last run, each channel's pedestal"};

    sluice::Validity produce(sluice::ConditionContext& ctx) override {
      std::ifstream lines(*file);
      if (!lines) throw sluice::Error("cannot read {}", file->string());
      for (std::string line; std::getline(lines, line);) {
        std::istringstream fields(line);
        std::uint64_t first = 0;
        std::uint64_t last = 0;
        if (!(fields >> first >> last) || ctx.event().run < first || ctx.event().run > last) continue;
        std::vector<int> const values{std::istream_iterator<int>(fields), std::istream_iterator<int>()};
        if (!fields.eof()) throw sluice::Error("{}: '{}' has something that is no number", file->string(), line);
        std::ranges::copy(values, ctx.make(pedestals, static_cast<sluice::Index>(values.size())).pedestal.begin());
        return sluice::Validity::runs(first, last);
      }
      throw sluice::Error("{} has no line for this run", file->string());
    }
  };
}  // namespace

SLUICE_MODULE(PedestalFile, "Reads each run's pedestals from a text file");
