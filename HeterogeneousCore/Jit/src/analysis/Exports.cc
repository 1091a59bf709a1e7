#include "HeterogeneousCore/Jit/src/analysis/Exports.h"

#include <fnmatch.h>

#include <algorithm>

#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    using Names = std::vector<std::string>;

    struct Columns {
      void add(Column column, Term term) {
        schema.push_back(std::move(column));
        terms.push_back(std::move(term));
      }

      Schema schema;
      std::vector<Term> terms;
    };

    /// The numbers in a term, each under `name` and the members that lead to it.
    void add_numbers(Terms& terms, Term const& term, std::string const& name,
                     std::function<bool(std::string const&)> const& may_want, Columns& columns) {
      if (!term.item.object) return columns.add({name, term.item.value.type}, term);
      for (auto const& member : term.item.object->names()) {
        auto const path = name.empty() ? member : fmt::format("{}_{}", name, member);
        auto const item = may_want(path) ? terms.member(term.item, member) : std::nullopt;
        if (item) add_numbers(terms, {*item, term.list, term.list_status}, path, may_want, columns);
      }
    }

    Term required(EventCompiler& compiler, Scope const& scope, std::string const& name) {
      auto term = compiler.scopes().find(scope, with_underscores(name));
      if (!term)
        throw Mistake(
            fmt::format("there is no column {}{}", excerpt(name), suggest(name, compiler.scopes().names(scope))));
      return *std::move(term);
    }

    /// The items of a writer's `columns` that choose something.
    class Choice {
     public:
      explicit Choice(Names const& items) {
        for (auto const& item : items) {
          if (!item.starts_with('!')) items_.push_back(with_underscores(item));
        }
        if (items_.empty()) items_.emplace_back("*");
      }

      /// Whether it may choose that column, or one whose name goes on from there.
      bool may_take(std::string const& name) const {
        return std::ranges::any_of(items_, [&](std::string const& item) {
          auto const stem = item.substr(0, item.find_first_of("*?"));
          return ::fnmatch(item.c_str(), name.c_str(), 0) == 0 || is_within(name, item) ||
                 stem.starts_with(name + "_") || counts(item, name);
        });
      }

      bool has_wildcard_for(std::string const& name) const {
        return std::ranges::any_of(items_, [&](std::string const& item) {
          auto const wildcard = item.find_first_of("*?");
          return wildcard != std::string::npos && name.starts_with(item.substr(0, wildcard));
        });
      }

     private:
      Names items_;
    };

    /// Writes the tables for `export_definitions`.
    class DefinitionExport {
     public:
      DefinitionExport(EventCompiler& compiler, Chain const& chain, Choice const& choice)
          : compiler_(compiler), scope_{chain.get(), ""}, choice_(choice) {}

      void add(Names const& names, std::vector<OutputPort*> const& outputs, bool adds_to_events) {
        if (auto const* const selection = compiler_.scopes().row_selection(scope_)) {
          throw ConfigError(
              "{}: a writer cannot take the rows that this keeps; define them as a collection, as in Jet = "
              "\"Jet[Jet.pt > 30]\"",
              selection->syntax().origin);
        }
        // A member that was defined by itself is written with the rest of its collection.
        std::vector<Columns> tables(names.size());
        for (bool const of_objects : {true, false}) {
          for (std::size_t i = 0; i < names.size(); ++i) {
            // One that was a member is gone if its object has been replaced since.
            auto const term = compiler_.scopes().find(scope_, names[i]);
            if (!term || (term->item.object != nullptr) != of_objects) continue;
            tables[i] = columns_of(names[i], *term);
            if (!adds_to_events) continue;
            outputs[i]->counter = counter_of(names[i], *term);
            outputs[i]->hides = lost_members(names[i], *term);
            for (auto& column : tables[i].schema)
              column.name = compiler_.inputs().stored_name(column.name, column.shape != ColumnShape::scalar);
          }
        }
        for (auto& table : tables) compiler_.add_table(scope_, std::move(table.schema), std::move(table.terms));
      }

     private:
      Columns columns_of(std::string const& name, Term const& term) {
        Columns all;
        add_numbers(compiler_.terms(), term, name, [&](auto const& path) { return choice_.may_take(path); }, all);
        Columns columns;
        for (std::size_t i = 0; i < all.schema.size(); ++i) {
          // A definition of the same name goes before the member.
          if (auto const own = term.item.object ? compiler_.scopes().find(scope_, all.schema[i].name) : std::nullopt) {
            if (own->list != term.list || own->item.object) continue;
            std::tie(all.schema[i].type, all.terms[i]) = std::pair(own->item.value.type, *own);
          }
          if (!term.list) all.schema[i].shape = ColumnShape::scalar;
          if (taken_.insert(all.schema[i].name).second) columns.add(all.schema[i], all.terms[i]);
        }
        // The input's counter of a collection that was replaced must count the new rows.
        if (auto const counter = compiler_.inputs().counter_column(name);
            counter && term.list && taken_.insert(counter->name).second)
          columns.add({counter->name, counter->type, std::nullopt, ColumnShape::scalar},
                      required(compiler_, scope_, "n" + name));
        return columns;
      }

      /// The source's columns that belong to the object of that name, and not to the term that has replaced it.
      Names lost_members(std::string const& name, Term const& term) const {
        auto& inputs = compiler_.inputs();
        auto const old = inputs.has_object(name) ? inputs.find(name) : std::nullopt;
        if (!old) return {};
        auto const kept = term.item.object ? term.item.object->names() : Names();
        Names lost;
        for (auto const& member : old->item.object->names()) {
          if (std::ranges::count(kept, member) == 0)
            lost.push_back(inputs.stored_name(fmt::format("{}_{}", name, member), old->list.has_value()));
        }
        return lost;
      }

      std::string counter_of(std::string const& name, Term const& term) const {
        auto const table = term.list ? compiler_.inputs().table_with(*term.list) : std::nullopt;
        if (table) {
          auto const& [kind, collection, counter] = compiler_.inputs().table(*table);
          if (kind == InputTable::Kind::collection && (name == collection || is_within(name, collection)))
            return counter;
        }
        return "n" + name;
      }

      EventCompiler& compiler_;
      Scope scope_;
      Choice const& choice_;
      std::set<std::string> taken_;
    };
  }  // namespace

  Schema columns_wanted(Module const& module, InputPort const& input) {
    auto wanted = input.type.columns;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (input.reading_of(i) != Reading::declared) wanted[i].type = ColumnType::text;
    }
    auto const* const derivation = module.outputs.empty() ? nullptr : module.outputs.front()->derivation;
    for (auto const& name : input.chosen_columns ? input.chosen_columns->texts()
                            : derivation         ? derivation->names_read
                                                 : Names())
      wanted.push_back({name, ColumnType::text});
    return wanted;
  }

  Reach export_table(FusedModule& fused, Chain const& chain, Schema wanted) {
    Reach reach{.takes_all_members = wanted.empty()};
    bool const takes_collection = wanted.empty() && chain->kind == Link::Kind::collection;
    for (auto const* link = chain.get(); reach.takes_all_members && link && link->step == chain->step;
         link = link->before.get()) {
      if (link->kind == Link::Kind::definition && link->variation.empty())
        wanted.insert(wanted.begin(), {link->name, ColumnType::text});
    }
    for (auto const& column : wanted) reach.names.insert(with_underscores(column.name));
    // These stand in while a pipeline is checked without its input.
    auto& assumed = fused.add_output("table").type.columns = wanted;
    for (auto& column : assumed) column.type = column.type == ColumnType::text ? ColumnType::float64 : column.type;
    fused.work.emplace_back([=](EventCompiler& compiler) {
      Scope const scope{chain.get(), ""};
      auto const any = [](auto const&) { return true; };
      Columns columns;
      if (takes_collection)
        add_numbers(compiler.terms(), required(compiler, scope.before(), chain->name), "", any, columns);
      for (auto const& column : wanted) {
        if (column.fallback && !compiler.scopes().find(scope, with_underscores(column.name))) continue;
        auto const term = required(compiler, scope, column.name);
        add_numbers(compiler.terms(), term, column.name, any, columns);
        if (term.item.object) continue;
        columns.schema.back().shape = column.shape == ColumnShape::scalar ? column.shape : ColumnShape::rows;
        if (column.type != ColumnType::text) columns.schema.back().type = column.type;
      }
      // It has the rows of its collection, even if it takes only single values.
      if (chain->kind == Link::Kind::collection)
        columns.terms.push_back(required(compiler, scope.before(), chain->name));
      compiler.add_table(scope, std::move(columns.schema), std::move(columns.terms));
    });
    return reach;
  }

  Reach export_definitions(FusedModule& fused, Chain const& chain, Names const& items, bool adds_to_events) {
    Choice const choice(items);
    Names names;
    for (auto const* link = chain.get(); link; link = link->before.get()) {
      auto const& name = link->name;
      if (link->kind != Link::Kind::definition || !link->variation.empty() ||
          !(choice.may_take(name) || choice.has_wildcard_for(name)))
        continue;
      std::erase(names, name);
      names.insert(names.begin(), name);
    }
    std::vector<OutputPort*> outputs;
    for (auto const& name : names) outputs.push_back(&fused.add_output(name));
    fused.work.emplace_back([=](EventCompiler& compiler) {
      DefinitionExport(compiler, chain, choice).add(names, outputs, adds_to_events);
    });
    return {{names.begin(), names.end()}, {}, true};
  }
}  // namespace sluice::detail
