#include "HeterogeneousCore/Jit/src/analysis/EventCompiler.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "HeterogeneousCore/Jit/src/Program.h"
#include "HeterogeneousCore/Jit/src/lists/ListFunctions.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {

    // It takes the tables, the code for many events at once, that for one event, and the place of the sums.
    constexpr std::string_view kernel_frame = R"(
#include "HeterogeneousCore/Jit/src/embedded/Binning.h"
#include "HeterogeneousCore/Jit/src/embedded/EventRows.h"
#include "HeterogeneousCore/Jit/src/embedded/FourVector.h"
namespace sluice::arithmetic {{
{}
SLUICE_KERNEL void analyse_together(Index event, Index end, Word const* words, std::int64_t* sums) {{
{}}}
SLUICE_KERNEL void analyse_event(Index event, Index end, Word const* words, std::int64_t* sums) {{
int fault = 0;
{}}}
}}
SLUICE_KERNEL void sluice::detail::run_events(Index first, Index end, Word const* words) {{
  arithmetic::for_each_sums({}, first, end, [words](Index event, Index last, std::int64_t* sums) {{
    arithmetic::analyse_together(event, last, words, sums);
    for (; event < last; ++event) arithmetic::analyse_event(event, event + 1, words, sums);
  }});
}})";

    std::size_t cell_bytes(std::string const& type) { return type == "Index" ? 4 : type == "FourVector" ? 32 : 16; }

    /// Gives the place of each category in the axis, and that behind the last for any other value.
    LookupTable category_table(std::vector<double> const& categories) {
      std::map<double, LookupTable::Node> slots;
      LookupTable table;
      auto const other = table.add_value(static_cast<double>(categories.size()));
      for (double const category : categories) slots[category] = table.add_value(static_cast<double>(slots.size()));
      std::vector<double> edges;
      std::vector children{other};
      for (auto const& [category, slot] : slots) {
        edges.insert(edges.end(), {category, std::nextafter(category, category + 1)});
        children.insert(children.end(), {slot, other});
        // From 2^52 on, the next double is the next whole number.
        if (slots.contains(edges.back())) {
          edges.pop_back();
          children.pop_back();
        }
      }
      table.add_bins(0, edges, children);
      return table;
    }
  }  // namespace

  EventCompiler::EventCompiler(std::vector<InputTable> tables, std::vector<ColumnFinder> finders,
                               std::vector<SourceColumn> const& of_source)
      : inputs_(terms_, arguments_, std::move(tables), std::move(finders), of_source),
        translator_(terms_, arguments_, inputs_, tables_),
        writer_(terms_, [this](std::string const& type, std::vector<int> const& bound) {
          auto const word = arguments_.word({ArgumentKind::scratch, 0, cell_bytes(type), bound, arguments_.words()});
          std::string first = "std::int64_t{0}";
          for (int const table : bound) first += fmt::format(" + {}.first", inputs_.rows_of(table));
          return fmt::format("{}.pointer<{}>() + {}.bits * ({})", word, type, arguments_.word({ArgumentKind::spread}),
                             first);
        }) {}

  /// A variation of a name that was mistyped would pass for the nominal one.
  void EventCompiler::check_variations(Scope const& scope) {
    for (auto at = scope; at.link; at = at.before()) {
      auto const& link = *at.link;
      if (link.variation.empty() || link.variation != scope.variation || scopes().has(at.before(), link.name)) continue;
      throw ConfigError("{}: there is no such column to vary{}", link.expression->syntax().origin,
                        suggest(link.name, scopes().names(at.before())));
    }
  }

  Term EventCompiler::number_at(Expression const& expression, AnalysisStep const& step, Scope const& scope) {
    auto term = translator_.translate(expression, &step, scope);
    auto const& syntax = expression.syntax();
    if (term.item.object)
      syntax.fail(syntax.root.place, "this is an object, and must be a number; name a member, as in Jet.pt");
    terms_.subject = syntax.origin;
    return term;
  }

  Ref EventCompiler::slot_of(Axis const& axis, Item const& value) {
    auto const x = terms_.formula("double", fmt::format("detail::rounded_down({})", value.value.code));
    auto const& edges = axis.edges;
    if (axis.kind == Axis::Kind::category) {
      auto const table = category_table(edges);
      return terms_.formula("Index", fmt::format("static_cast<Index>(LookupNodes{{{}}}.at({}, {}))",
                                                 tables_.name_for(table.numbers()), table.root(), x));
    }
    if (axis.kind == Axis::Kind::variable) {
      return terms_.formula(
          "Index", fmt::format("edges_up_to({0}, {1}, {2}) + ({2} != {2})", tables_.name_for(edges), edges.size(), x));
    }
    auto const bins = edges.size() - 1;
    // Rounding must not move an edge by a noticeable part of a bin.
    double const width = (edges.back() - edges.front()) / static_cast<double>(bins);
    auto const range =
        fmt::format("detail::UniformBins{{{}, {}}}", exact_text(edges.front()), exact_text(edges.back()));
    return terms_.formula("Index", width > 0x1p-40 * std::max({-edges.front(), edges.back(), 0x1p-900})
                                       ? fmt::format("regular_slot({}, {}, {})", x, range, bins)
                                       : fmt::format("{}.slot_of({}, {})", range, x, bins));
  }

  void EventCompiler::fail_on(Ref const& fault) {
    if (fault == "0") return;
    may_fail_ = true;
    writer_.statement(fmt::format("note_fault(fault, {});", fault));
  }

  std::function<void()> EventCompiler::entry(std::string const& word, std::optional<Item> const& weight) {
    if (!weight) return [=, this] { writer_.statement(fmt::format("count_at(sums + {});", word)); };
    auto const value = terms_.number(ColumnType::float64, code_as(weight->value, ColumnType::float64)).value.code;
    // The two get numbers in a row.
    auto const fault = terms_.fault_if("true", "is NaN, or not below 2**128 in size");
    terms_.fault_if("true", "is added to one bin 2**31 times in one batch; set a smaller job.batch");
    return [=, this, status = weight->status] {
      fail_on(status.fault);
      fail_on(fmt::format("WeightedBin::add(sums + {}, {}, {}, {})", word, status.present, value, fault));
    };
  }

  bool EventCompiler::count_together(Term const& all, std::string const& word, std::size_t first_word,
                                     std::size_t words) {
    if (all.list_status != Status() || all.item.status != Status()) return false;
    auto const over = all.list.value_or(Loops());
    auto const needed = fmt::format("{} {}", word, fmt::join(over.conditions, " "));
    CodeWriter writer(terms_, nullptr);
    std::string head = "event, end, [=](Index event) {\n[[maybe_unused]] Index const end = event + 1;";
    if (all.list) {
      auto const table = inputs_.table_with({over.loops});
      if (!table || inputs_.table(*table).kind != InputTable::Kind::collection ||
          !terms_.is_of_one_row(needed, variables_of(over)))
        return false;
      writer.bind(variables_of(over), "row");
      writer.bind(inputs_.rows_of(*table), "rows");
      head = fmt::format("0, {0}.size, [=, rows = {0}](Index row) {{", arguments_.rows(*table));
    } else if (terms_.is_costly(needed)) {
      return false;
    }
    Ref is_counted = "true";
    for (auto const& condition : over.conditions) is_counted = terms_.both(is_counted, condition);
    writer.statement(
        fmt::format("return {};", terms_.select("Index", is_counted, terms_.formula("Index", word), "-1")));
    counted_together_ += fmt::format("count_each<{}, {}>(sums + {}, {}\n{}}});\n", words, is_counted != "true",
                                     first_word, head, writer.text());
    return true;
  }

  void EventCompiler::add_histogram(Scope const& scope, AnalysisStep const& step, std::size_t first_word) {
    auto const& filling = step.filling.value();  // NOLINT(bugprone-unchecked-optional-access)
    auto cuts = scopes().cuts(scope);
    std::vector<Term> values;
    values.reserve(filling.values.size() + 1);
    for (auto const& value : filling.values) values.push_back(number_at(value, step, scope));
    if (filling.weight) values.push_back(number_at(*filling.weight, step, scope));
    check_variations(scope);
    Term all;
    try {
      all = terms_.align(values);
    } catch (Mistake const& mistake) {
      throw ConfigError("{}: {}", terms_.subject, mistake.what());
    }
    for (auto const& value : std::span(values).first(filling.values.size()))
      all.item.status = terms_.combined(all.item.status, value.item.status);
    auto const& sums = filling.sums->tally();
    std::string bin = "0";
    for (std::size_t i = 0; auto const& axis : sums.axes())
      bin = fmt::format("({}) * {} + {}", bin, axis.slots(), slot_of(axis, values[i++].item));
    if (cuts.empty() && !filling.weight && count_together(all, bin, first_word, sums.words())) return;
    auto const word = fmt::format("{} + {}", first_word,
                                  terms_.formula("Index", fmt::format("({}) * {}", bin, sums.words_per_bin())));
    sinks_.push_back({std::move(cuts),
                      entry(word, filling.weight ? std::optional(values.back().item) : std::nullopt),
                      {all.list_status, all.list.value_or(Loops()), all.item.status}});
  }

  void EventCompiler::add_cutflow_row(Scope const& scope, AnalysisStep const& step, Scope const& passed,
                                      std::size_t first_word) {
    auto const& filling = step.filling.value();  // NOLINT(bugprone-unchecked-optional-access)
    auto cuts = scopes().cuts(passed);
    std::optional<Item> weight;
    if (filling.weight) {
      auto const term = number_at(*filling.weight, step, scope);
      auto const& syntax = filling.weight->syntax();
      if (term.list) syntax.fail(syntax.root.place, "a cutflow needs one weight for each event, and this is a list");
      weight = fill_none(terms_, term, {{Value::of_whole(0)}}).item;
    }
    check_variations(scope);
    sinks_.push_back({std::move(cuts), entry(std::to_string(first_word), weight)});
  }

  bool EventCompiler::add_verdict(Scope const& scope) {
    auto cuts = scopes().cuts(scope);
    if (cuts.empty()) return false;
    auto const flag = "*" + arguments_.cells({ArgumentKind::verdict}, "bool");
    writer_.statement(flag + " = false;");
    sinks_.push_back({std::move(cuts), [=, this] { writer_.statement(flag + " = true;"); }});
    return true;
  }

  std::function<void()> EventCompiler::storing(std::string const& cell, Column const& column, Item const& item) {
    auto const type = cpp_name(column.type);
    auto fault = item.status.fault;
    auto value = fmt::format("convert<{}>({})", type, item.value.code);
    terms_.subject = "the column " + excerpt(column.name);
    if (is_float(column.type)) {
      value =
          fmt::format("canonical({} ? {} : std::numeric_limits<{}>::quiet_NaN())", item.status.present, value, type);
    } else if (item.status.present != "true") {
      fault = terms_.worst(
          fault, terms_.fault_if(terms_.negation(item.status.present),
                                 fmt::format("has a missing value, which {} cannot show; give it one with fill_none",
                                             name_of(column.type))));
    }
    if (!is_float(column.type) && column.type != item.value.type) {
      auto const is_lost = terms_.formula("bool", fmt::format("!holds_exactly<{}>({})", type, item.value.code));
      fault = terms_.worst(fault, terms_.fault_if(is_lost, fmt::format("is read as {}, which cannot hold its value",
                                                                       name_of(column.type))));
    }
    return [=, this] {
      fail_on(fault);
      writer_.statement(fmt::format("{} = {};", cell, value));
    };
  }

  void EventCompiler::add_table(Scope const& scope, Schema columns, std::vector<Term> terms) {
    auto const table = static_cast<int>(inputs_.table_count() + made_.size());
    auto const all = terms_.align(terms);
    auto const list = all.list.value_or(Loops());
    auto& made = made_.emplace_back(std::move(columns));
    if (all.list_status.present == "true") made.same_rows = inputs_.table_with(list);
    for (auto const& loop : made.same_rows ? std::vector<Loop>() : list.loops)
      made.factors.push_back(terms_.find(loop.variable)->bound);

    auto const counter = fmt::format("rows{}", table);
    auto const rows = terms_.formula("EventRows", arguments_.rows(table));
    std::vector<std::function<void()>> of_event;
    std::vector<std::function<void()>> of_row;
    for (std::size_t i = 0; auto const& column : made.columns) {
      bool const is_scalar = column.shape == ColumnShape::scalar;
      if (is_scalar && terms[i].list)
        throw Mistake(fmt::format("{} is read as a single value, but is a list", excerpt(column.name)));
      auto const cell =
          fmt::format("{}.pointer<{}>()[{}]", arguments_.word({ArgumentKind::column, table, i}), cpp_name(column.type),
                      is_scalar ? "event" : fmt::format("{}.first + {}", rows, counter));
      (is_scalar ? of_event : of_row).push_back(storing(cell, column, terms[i++].item));
    }
    auto const count = made.factors.empty() ? "" : "*" + arguments_.cells({ArgumentKind::count, table}, "Index");
    if (!count.empty()) writer_.statement(count + " = 0;");
    sinks_.push_back({scopes().cuts(scope), [=, this] {
                        for (auto const& store : of_event) store();
                        writer_.statement(fmt::format("Index {} = 0;", counter));
                        for_each_item({all.list_status, list}, [&] {
                          for (auto const& store : of_row) store();
                          writer_.statement(fmt::format("++{};", counter));
                        });
                        if (!count.empty()) writer_.statement(fmt::format("{} = {};", count, counter));
                      }});
  }

  void EventCompiler::for_each_item(Items const& items, CodeWriter::Body const& body) {
    fail_on(items.of_list.fault);
    writer_.when(items.of_list.present, [&] {
      writer_.for_each(items.list, [&] {
        fail_on(items.of_item.fault);
        writer_.when(items.of_item.present, body);
      });
    });
  }

  /// Sinks that have passed the same first cuts share the block of those, and those with the same items their loops.
  void EventCompiler::write_sinks(std::vector<Sink const*> const& sinks, std::size_t depth) {
    std::vector<std::pair<Status, std::vector<Sink const*>>> branches;
    std::vector<std::pair<Items, std::vector<Sink const*>>> here;
    auto const add = [](auto& groups, auto const& key, Sink const* sink) {
      auto const group = std::ranges::find_if(groups, [&](auto const& known) { return known.first == key; });
      (group == groups.end() ? groups.emplace_back(key, 0) : *group).second.push_back(sink);
    };
    for (auto const* const sink : sinks) {
      if (sink->cuts.size() == depth) {
        add(here, sink->items, sink);
      } else {
        add(branches, Status{terms_.holds(sink->cuts[depth]), sink->cuts[depth].status.fault}, sink);
      }
    }
    for (auto const& group : here) {
      for_each_item(group.first, [&] {
        for (auto const* const sink : group.second) sink->write();
      });
    }
    for (auto const& branch : branches) {
      fail_on(branch.first.fault);
      writer_.when(branch.first.present, [&] { write_sinks(branch.second, depth + 1); });
    }
  }

  EventKernel EventCompiler::finish() {
    std::vector<Sink const*> all;
    all.reserve(sinks_.size());
    for (auto const& sink : sinks_) all.push_back(&sink);
    write_sinks(all, 0);
    if (may_fail_)
      writer_.statement(fmt::format("if (fault != 0) Word{{reinterpret_cast<std::uint64_t>({})}}.check().fail(fault);",
                                    arguments_.cells({ArgumentKind::check}, "std::int64_t")));
    auto const sums = arguments_.sums();
    Program program;
    program.name = "analysis";
    program.subject = "the analysis";
    program.takes_events = true;
    program.word_count = arguments_.words();
    program.set_code(fmt::format(kernel_frame, tables_.declarations(), counted_together_, writer_.text(), sums),
                     "run_events(i, i + 1, words);");
    std::string faults;
    for (auto const& message : terms_.fault_messages()) faults += Arguments::fault_separator + message;
    auto const* const kept = program.checks[program.add_check(faults)];
    std::vector<Schema> read;
    for (int table = 0; std::cmp_less(table, inputs_.table_count()); ++table) read.push_back(inputs_.schema_of(table));
    return {JitKernel(std::move(program)), std::move(arguments_), kept, std::move(read), std::move(made_)};
  }
}  // namespace sluice::detail
