#include <algorithm>
#include <cmath>
#include <set>

#include "HeterogeneousCore/Jit/interface/AnalysisStep.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"
#include "plugins/Jit/src/JsonFile.h"

// Reads version 2 of correctionlib's schema.

namespace sluice {
  namespace {
    using nlohmann::json;
    using Node = LookupTable::Node;
    using Type = Lookup::Input::Type;

    constexpr double no_value = std::numeric_limits<double>::quiet_NaN();
    /// In place of the node for what lies beyond the edges: the nearest bin is taken.
    constexpr Node clamps = -1;

    /// Turns one correction into a table, for given values of the inputs that are text.
    class TableMaker {
     public:
      TableMaker(std::vector<Lookup::Input> const& inputs, std::span<std::string const> texts)
          : inputs_(inputs), texts_(texts) {}

      LookupTable make(json const& data) {
        add(data);
        for (auto const& [input, cause] : lacking_) {
          if (!found_.contains(input)) throw Error("{}", cause);
        }
        return std::move(table_);
      }

     private:
      struct Bins {
        std::size_t input;
        std::size_t count;
        std::vector<double> edges;  ///< Or the two ends.
        bool is_uniform;
      };

      /// Its place among the inputs that are text, or among the others.
      std::pair<Type, std::size_t> input_named(std::string const& name) const {
        auto const found = std::ranges::find(inputs_, name, &Lookup::Input::name);
        if (found == inputs_.end()) throw Error("it has no input {}", excerpt(name));
        auto const is_alike = [&](auto const& other) {
          return (other.type == Type::text) == (found->type == Type::text);
        };
        return {found->type, std::count_if(inputs_.begin(), found, is_alike)};
      }

      static double edge_of(json const& edge) {
        if (edge == "inf" || edge == "+inf") return std::numeric_limits<double>::infinity();
        return edge == "-inf" ? -std::numeric_limits<double>::infinity() : edge.get<double>();
      }

      Bins bins_of(json const& input, json const& edges) const {
        auto const [type, place] = input_named(input);
        if (type == Type::text) throw Error("it has bins of {}, which is text", excerpt(input.get<std::string>()));
        if (edges.is_object()) return {place, edges.at("n"), {edges.at("low"), edges.at("high")}, true};
        Bins bins{place, edges.empty() ? 0 : edges.size() - 1, {}, false};
        std::ranges::transform(edges, std::back_inserter(bins.edges), edge_of);
        return bins;
      }

      Node add(json const& node) {
        if (node.is_number()) return table_.add_value(node);
        auto const type = node.at("nodetype").get<std::string>();
        if (type == "category") return add_category(node);
        std::vector<Bins> axes;
        if (type == "binning") {
          axes.push_back(bins_of(node.at("input"), node.at("edges")));
        } else if (type == "multibinning") {
          for (auto const& input : node.at("inputs")) axes.push_back(bins_of(input, node.at("edges").at(axes.size())));
        } else {
          throw Error("it has a node of the type {}, and only binning, multibinning and category are supported",
                      excerpt(type));
        }
        auto const& content = node.at("content");
        double cells = 1;
        for (auto const& axis : axes) cells *= static_cast<double>(axis.count);
        if (axes.empty() || axes.size() > inputs_.size() || content.empty() ||
            cells != static_cast<double>(content.size()))
          throw Error("a {} node has {} bins, and {} values for them", type, axes.empty() ? 0 : cells, content.size());
        auto const& flow = node.at("flow");
        if (flow.is_string() && flow != "clamp" && flow != "error")
          throw Error("it has the flow {}, and only clamp, error and values are supported",
                      excerpt(flow.get<std::string>()));
        auto const beyond = flow == "clamp" ? clamps : flow == "error" ? table_.add_value(no_value) : add(flow);
        std::size_t next = 0;
        return add_axes(axes, content, next, beyond);
      }

      /// The last axis runs fastest through the content.
      Node add_axes(std::span<Bins const> axes, json const& content, std::size_t& next, Node beyond) {
        if (axes.empty()) return add(content.at(next++));
        auto const& bins = axes.front();
        std::vector<Node> children(1);
        while (children.size() <= bins.count) children.push_back(add_axes(axes.subspan(1), content, next, beyond));
        children.front() = beyond == clamps ? children[1] : beyond;
        children.push_back(beyond == clamps ? children.back() : beyond);
        return bins.is_uniform ? table_.add_uniform_bins(bins.input, bins.edges[0], bins.edges[1], children)
                               : table_.add_bins(bins.input, bins.edges, children);
      }

      Node add_found(std::size_t text, json const& node) {
        found_.insert(text);
        return add(node);
      }

      Node add_category(json const& node) {
        auto const [type, place] = input_named(node.at("input"));
        auto const has_default = node.contains("default") && !node["default"].is_null();
        if (type == Type::text) {
          std::vector<std::string> keys;
          for (auto const& item : node.at("content")) {
            if (keys.emplace_back(item.at("key")) == texts_[place]) return add_found(place, item.at("value"));
          }
          if (has_default) return add_found(place, node["default"]);
          // Other branches may have it, and no event need take this one.
          lacking_[place] = fmt::format("it has no {} for {}{}", excerpt(texts_[place]),
                                        excerpt(node["input"].get<std::string>()), suggest(texts_[place], keys));
          return table_.add_value(no_value);
        }
        std::map<std::int64_t, Node> values;
        for (auto const& item : node.at("content")) values.emplace(item.at("key"), add(item.at("value")));
        auto const other = has_default ? add(node["default"]) : table_.add_value(no_value);
        std::vector<double> edges;
        std::vector children{other};
        for (auto const& [key, value] : values) {
          if (!edges.empty() && edges.back() == static_cast<double>(key)) {
            children.pop_back();
          } else {
            edges.push_back(static_cast<double>(key));
          }
          edges.push_back(static_cast<double>(key) + 1);
          children.insert(children.end(), {value, other});
        }
        return values.empty() ? other : table_.add_bins(place, edges, children);
      }

      std::vector<Lookup::Input> const& inputs_;
      std::span<std::string const> texts_;
      LookupTable table_;
      std::set<std::size_t> found_;  ///< The texts that some category has.
      std::map<std::size_t, std::string> lacking_;
    };

    /// Says which correction went wrong, and spares the user the name of the library's exception.
    template <class Action>
    auto within(std::string const& subject, Action action) {
      try {
        return action();
      } catch (json::exception const& error) {
        std::string_view const cause = error.what();
        throw Error("{} does not follow correctionlib's schema: {}", subject, cause.substr(cause.find(']') + 2));
      } catch (Error const& error) {
        throw Error("{}: {}", subject, error.what());
      }
    }

    Lookup lookup_for(std::shared_ptr<json const> const& correction, std::string const& file) {
      std::vector<Lookup::Input> inputs;
      for (auto const& input : correction->at("inputs")) {
        auto const& type = input.at("type");
        inputs.push_back({input.at("name"), type == "string" ? Type::text : type == "int" ? Type::whole : Type::real});
      }
      auto const subject =
          fmt::format("the correction {} in '{}'", excerpt(correction->at("name").get<std::string>()), file);
      return {inputs, [=](std::span<std::string const> texts) {
                return within(subject, [&] { return TableMaker(inputs, texts).make(correction->at("data")); });
              }};
    }

    class Corrections : public AnalysisModule {
     public:
      Corrections() : AnalysisModule(false) {}

      void prepare() override {
        auto const whole = std::make_shared<json const>(read_json(*file_));
        std::map<std::string, Lookup> all;
        std::vector<std::string> known;
        within(fmt::format("'{}'", file_->string()), [&] {
          if (whole->at("schema_version") != 2) throw Error("only version 2 of correctionlib's schema is supported");
          for (auto const& one : whole->at("corrections"))
            all[known.emplace_back(one.at("name"))] = lookup_for({whole, &one}, *file_);
          for (auto const& one :
               whole->value("compound_corrections", json()).empty() ? json() : whole->at("compound_corrections")) {
            all[one.at("name")] = {
                lookup_for(std::make_shared<json const>(one), *file_).inputs, [](auto) -> LookupTable {
                  throw Error("compound corrections are not supported; multiply their parts in the expression");
                }};
          }
        });
        for (auto const& entry : *names_) {
          if (!all.contains(entry.text)) entry.reject("the file has no such correction" + suggest(entry.text, known));
          lookups[entry.name] = all[entry.text];
        }
        if (names_->empty()) lookups = std::move(all);
      }

     private:
      Parameter<std::filesystem::path> file_{this, "file",
                                             "JSON in correctionlib's schema, which may be compressed with gzip"};
      Parameter<Entries> names_{
          this, "names", {}, "For each name in expressions, a correction of the file; by default all, under their own"};
    };
  }  // namespace

  SLUICE_MODULE(Corrections, "Gives later expressions the binned corrections of a file as functions");
}  // namespace sluice
