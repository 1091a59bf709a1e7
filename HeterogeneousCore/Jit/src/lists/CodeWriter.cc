#include "HeterogeneousCore/Jit/src/lists/CodeWriter.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Assert.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {

    // Branches that need the same node each have its code, which can multiply.
    constexpr int most_names = 400'000;
    constexpr std::size_t most_inlined_bytes = 6000;
  }  // namespace

  void CodeWriter::statement(std::string const& text) {
    auto const line = resolve(text);
    blocks_.back().text += line + "\n";
  }

  void CodeWriter::when(Ref const& condition, Body const& body) {
    if (condition == "true") return body();
    block(fmt::format("if ({})", resolve(condition)), {}, body);
  }

  void CodeWriter::block(std::string const& head, Block inner, Body const& body) {
    blocks_.push_back(std::move(inner));
    body();
    auto const text = std::move(blocks_.back().text);
    blocks_.pop_back();
    blocks_.back().text += fmt::format("{} {{\n{}}}\n", head, text);
  }

  bool CodeWriter::is_open(int variable) const { return std::ranges::count(blocks_, variable, &Block::variable) > 0; }

  void CodeWriter::loop(Loops over, std::size_t depth, std::string const& goes_on, Body const& body) {
    // Each condition is tested as soon as its own variables are bound.
    auto const is_ready = [&](Ref const& condition) {
      return std::ranges::all_of(flow_.variables_in(condition), [&](int variable) { return is_open(variable); });
    };
    if (auto const ready = std::ranges::find_if(over.conditions, is_ready); ready != over.conditions.end()) {
      auto const condition = std::move(*ready);
      over.conditions.erase(ready);
      return when(condition, [&] { loop(over, depth, goes_on, body); });
    }
    if (depth == over.loops.size()) return body();
    auto const& own = over.loops[depth];
    int const variable = Dataflow::number_of(own.variable);
    auto const name = new_name();
    auto const begin = resolve(own.begin);
    auto const end = resolve(own.end);
    block(fmt::format("for (Index {0} = {1}; {0} < {2}{3}; ++{0})", name, begin, end,
                      goes_on.empty() ? "" : " && " + goes_on),
          {"", variable, {{variable, name}}}, [&] { loop(over, depth + 1, goes_on, body); });
  }

  std::string CodeWriter::resolve(std::string const& text) {
    return Dataflow::replace_refs(text, [&](Ref const& ref) { return name_of(ref); });
  }

  std::string CodeWriter::name_of(Ref const& ref) {
    int const number = Dataflow::number_of(ref);
    for (auto const& block : blocks_) {
      if (auto const known = block.names.find(number); known != block.names.end()) return known->second;
    }
    if (names_ > most_names) throw ConfigError("the analysis is too large: its code has over {} values", most_names);
    // It belongs before the first loop that follows all of its own.
    auto const is_own = [&](Block const& block) {
      return std::ranges::binary_search(flow_[number].variables, block.variable);
    };
    auto const behind_own = std::find_if(blocks_.rbegin(), blocks_.rend(), is_own).base();
    auto const foreign =
        std::find_if(behind_own, blocks_.end(), [](Block const& block) { return block.variable >= 0; });
    std::vector inner(std::make_move_iterator(foreign), std::make_move_iterator(blocks_.end()));
    blocks_.erase(foreign, blocks_.end());
    auto name = work_out(number);
    blocks_.back().names[number] = name;
    std::ranges::move(inner, std::back_inserter(blocks_));
    return name;
  }

  std::string CodeWriter::work_out(int number) {
    auto const& node = flow_[number];
    SLUICE_ASSERT(node.kind != Dataflow::Node::Kind::variable);
    if (node.kind == Dataflow::Node::Kind::fold && node.variables.empty()) return write_event_fold(number);
    auto name = new_name();
    auto const& parts = node.parts;
    if (node.kind == Dataflow::Node::Kind::choice) return write_choice(node, name);
    if (node.kind == Dataflow::Node::Kind::fold) {
      statement(fmt::format("{} {} = {};", node.type, name, first_value(node)));
      write_fold(node, name);
      return name;
    }
    auto text = parts[0];
    if (node.kind == Dataflow::Node::Kind::cell) {
      auto const* const index = flow_.find(parts[2]);
      text = index && index->rows == parts[1] ? fmt::format("{}[{}.first + {}]", parts[0], parts[1], parts[2])
                                              : fmt::format("{}.cell({}, {})", parts[1], parts[0], parts[2]);
    }
    statement(fmt::format("{} const {} = {};", node.type, name, text));
    return name;
  }

  std::string CodeWriter::write_choice(Dataflow::Node const& node, std::string const& name) {
    statement(fmt::format("{} {};", node.type, name));
    when(node.parts[0], [&] { statement(fmt::format("{} = {};", name, node.parts[1])); });
    block("else", {}, [&] { statement(fmt::format("{} = {};", name, node.parts[2])); });
    return name;
  }

  std::string CodeWriter::write_event_fold(int number) {
    auto name = fmt::format("fold{}", number);
    auto fold = std::ranges::find(folds_, number, &EventFold::number);
    if (fold == folds_.end()) {
      auto outer = std::exchange(blocks_, std::vector<Block>(1));
      auto const outer_size = std::exchange(called_size_, 0);
      statement(fmt::format("{} = {};", name, first_value(flow_[number])));
      write_fold(flow_[number], name);
      auto const body = std::exchange(blocks_, std::move(outer)).front().text;
      fold = folds_.insert(
          folds_.end(),
          {number, body, std::min(body.size() + std::exchange(called_size_, outer_size), most_inlined_bytes)});
    }
    ++fold->calls;
    called_size_ += fold->size;
    statement(fmt::format("if (!has_{0}) find_{0}();", name));
    return name;
  }

  std::string CodeWriter::text() const {
    // The time to compile a function grows faster than its size.
    bool const is_large = blocks_.front().text.size() + called_size_ > 10 * most_inlined_bytes;
    std::string text;
    for (auto const& [number, body, size, calls] : folds_) {
      text += fmt::format(
          "{0} fold{1} = {{}};\nbool has_fold{1} = false;\nauto const find_fold{1} = [&]() {2} {{\nhas_fold{1} = "
          "true;\n{3}}};\n",
          flow_[number].type, number, is_large || (calls - 1) * size >= most_inlined_bytes ? "SLUICE_NOT_INLINED" : "",
          body);
    }
    return text + blocks_.front().text;
  }

  std::string CodeWriter::first_value(Dataflow::Node const& fold) {
    return fold.bound.empty() ? fold.parts[0] : fmt::format("{{{}}}", scratch_(fold.parts[0], fold.bound));
  }

  void CodeWriter::write_fold(Dataflow::Node fold, std::string const& name) {
    // What an outer loop knows of the same variable would be taken for this one's.
    Bindings renamed;
    for (auto const& loop : fold.over.loops) {
      if (is_open(Dataflow::number_of(loop.variable))) renamed[loop.variable] = flow_.fresh_twin(loop.variable);
    }
    auto const own = [&](std::string const& text) {
      return boost::replace_all_copy(flow_.substitute(text, renamed), "@", name);
    };
    auto const over = flow_.substitute(std::move(fold.over), renamed);
    if (!fold.counts_rows) return loop(over, 0, own(fold.parts[2]), [&] { statement(own(fold.parts[1])); });
    int const variable = Dataflow::number_of(over.loops.front().variable);
    auto const row = new_name();
    block(fmt::format("{} = count_rows({}, [&](std::int64_t {}) -> Index", name, resolve(over.loops.front().end), row),
          {"", variable, {{variable, row}}}, [&] { statement(fmt::format("return {};", own(fold.parts[1]))); });
    statement(");");
  }
}  // namespace sluice::detail
