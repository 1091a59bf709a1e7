#include <charconv>
#include <cmath>

#include "HeterogeneousCore/Jit/interface/AnalysisStep.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "plugins/Jit/src/JsonFile.h"

namespace sluice {
  namespace {
    /// The first and the last luminosity block of each good range, by run.
    using GoodBlocks = std::map<std::uint32_t, std::multimap<std::uint32_t, std::uint32_t>>;

    GoodBlocks read_good_blocks(std::filesystem::path const& file) {
      auto const json = read_json(file);
      auto const refuse = [&](std::string const& cause) {
        throw Error("'{}' is no luminosity mask, like {{\"194050\": [[1, 53], [55, 90]]}}: {}", file.string(), cause);
      };
      if (!json.is_object()) refuse("it is no object");
      GoodBlocks good;
      for (auto const& entry : json.items()) {
        auto const& key = entry.key();
        std::uint32_t run = 0;
        auto const [end, failure] = std::from_chars(key.data(), key.data() + key.size(), run);
        if (failure != std::errc() || end != key.data() + key.size())
          refuse(excerpt(key) + " is not the number of a run");
        auto const is_block = [](nlohmann::json const& value) {
          return value.is_number() && value >= 0 && value <= UINT32_MAX && value == std::floor(value.get<double>());
        };
        if (!entry.value().is_array()) refuse(fmt::format("run {} has no list of ranges", run));
        for (auto const& range : entry.value()) {
          if (!range.is_array() || range.size() != 2 || !is_block(range[0]) || !is_block(range[1]) ||
              range[0] > range[1])
            refuse(fmt::format("run {} has {}, which is not a first and a last block", run, excerpt(range.dump())));
          good[run].emplace(range[0], range[1]);
        }
      }
      return good;
    }

    /// Bins for rising ranges of whole numbers, with `outside` between them.
    class Ranges {
     public:
      explicit Ranges(LookupTable::Node outside) : children_{outside} {}

      /// Of a range that overlaps the one before, only the rest counts.
      void add(double first, double last, LookupTable::Node child) {
        if (!edges_.empty() && last < edges_.back()) return;
        if (edges_.empty() || first > edges_.back()) {
          edges_.push_back(first);
        } else {
          children_.pop_back();
        }
        edges_.push_back(last + 1);
        children_.insert(children_.end(), {child, children_.front()});
      }

      LookupTable::Node add_to(LookupTable& table, std::size_t input) const {
        return edges_.empty() ? table.add_value(0) : table.add_bins(input, edges_, children_);
      }

     private:
      std::vector<double> edges_;
      std::vector<LookupTable::Node> children_;
    };

    LookupTable table_of(GoodBlocks const& good) {
      LookupTable table;
      auto const no = table.add_value(0);
      auto const yes = table.add_value(1);
      Ranges runs(no);
      for (auto const& [run, ranges] : good) {
        Ranges blocks(no);
        for (auto const& [first, last] : ranges) blocks.add(first, last, yes);
        runs.add(run, run, blocks.add_to(table, 1));
      }
      runs.add_to(table, 0);
      return table;
    }

    class LumiMask : public AnalysisModule {
     public:
      LumiMask() : AnalysisModule(false) {}

      void prepare() override {
        using Type = Lookup::Input::Type;
        lookups["is_certified"] = {{{"run", Type::real}, {"block", Type::real}},
                                   [table = table_of(read_good_blocks(*file_))](auto) { return table; }};
        condition.emplace(fmt::format("is_certified({}, {})", *run_, *block_), file_.origin());
      }

     private:
      Parameter<std::filesystem::path> file_{this, "file",
                                             "JSON with the good ranges of luminosity blocks in each run"};
      Parameter<std::string> run_{this, "run", "run", "An expression for the run"};
      Parameter<std::string> block_{this, "block", "luminosityBlock", "An expression for the luminosity block"};
    };
  }  // namespace

  SLUICE_MODULE(LumiMask, "Keeps the events of certified luminosity blocks");
}  // namespace sluice
