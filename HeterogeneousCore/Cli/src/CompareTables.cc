#include "HeterogeneousCore/Cli/src/CompareTables.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <limits>
#include <map>
#include <optional>

#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"

namespace sluice::cli {
  namespace {

    /// Holds every double and every 64-bit integer.
    using Exact = long double;
    static_assert(std::numeric_limits<Exact>::digits >= 64);

    /// The columns that tell a row's event, in the order that a job writes its events.
    constexpr std::array key_columns{"file", "run", "event"};
    using EventKey = std::array<Exact, key_columns.size()>;

    std::optional<Exact> number_in(TableCell const& cell) {
      if (auto const* const real = std::get_if<double>(&cell.number)) return *real;
      if (auto const* const whole = std::get_if<std::uint64_t>(&cell.number)) return *whole;
      if (auto const* const whole = std::get_if<std::int64_t>(&cell.number)) return *whole;
      return std::nullopt;
    }

    bool same_value(TableCell const& left, TableCell const& right) {
      auto const a = number_in(left);
      auto const b = number_in(right);
      return a && b ? *a == *b || (std::isnan(*a) && std::isnan(*b)) : left.text == right.text;
    }

    /// Shows a long text from shortly before the place where it departs from the other.
    std::string shown(TableCell const& cell, TableCell const& other) {
      constexpr std::ptrdiff_t context_bytes = 40;
      auto const common = std::ranges::mismatch(cell.text, other.text).in1 - cell.text.begin();
      if (common > context_bytes) return "..." + excerpt(cell.text.substr(common - context_bytes));
      return excerpt(cell.text);
    }

    std::string lower_case(std::string const& name) { return boost::to_lower_copy(name, std::locale::classic()); }

    /// One of the two files, at its current row.
    class Side {
     public:
      explicit Side(TableFile const& file) : name(input_name(file.path)), reader_(file.format->table->open(file.path)) {
        for (std::size_t column = 0; column < columns().size(); ++column) {
          exact_[columns()[column]] = column;
          auto const [entry, is_new] = in_any_case_.try_emplace(lower_case(columns()[column]), column);
          if (!is_new) entry->second.reset();
        }
        for (auto const* const key : {"run", "event"}) {
          if (auto const column = find(key)) naming_columns_.emplace_back(key, *column);
        }
      }

      std::vector<std::string> const& columns() const { return reader_->columns(); }
      RowReader const& reader() const { return *reader_; }

      void advance() {
        row = reader_->next();
        while (row && row->is_empty_event && skips_empty_events) row = reader_->next();
      }

      /// The column of that name, or else the only one that has it in another letter case.
      std::optional<std::size_t> find(std::string const& column) const {
        if (auto const found = exact_.find(column); found != exact_.end()) return found->second;
        auto const found = in_any_case_.find(lower_case(column));
        return found == in_any_case_.end() ? std::nullopt : found->second;
      }

      /// Like "run 3, event 5, ".
      std::string event_name() const {
        std::string text;
        for (auto const& [key, column] : naming_columns_) {
          auto const& cell = row->cells[column];
          text += fmt::format("{} {}, ", key, number_in(cell) ? std::string(cell.text) : excerpt(cell.text));
        }
        return text;
      }

      std::string name;
      TableRow const* row = nullptr;
      bool skips_empty_events = false;

     private:
      std::unique_ptr<RowReader> reader_;
      std::map<std::string, std::size_t> exact_;
      std::map<std::string, std::optional<std::size_t>> in_any_case_;
      std::vector<std::pair<char const*, std::size_t>> naming_columns_;
    };

    class Comparison {
     public:
      Comparison(TableFile const& left, TableFile const& right, Findings& findings)
          : left_(left), right_(right), findings_(&findings) {
        pair_columns(left_, right_);
        pair_columns(right_, left_);
      }

      void run() {
        left_.skips_empty_events = !right_.reader().has_empty_events();
        right_.skips_empty_events = !left_.reader().has_empty_events();
        left_.advance();
        right_.advance();
        while (left_.row || right_.row) {
          if (auto* const ahead = side_with_extra_row()) {
            pass_extra_rows(*ahead);
          } else {
            compare_rows();
          }
        }
      }

     private:
      struct ColumnPair {
        std::size_t left;
        std::size_t right;
        std::optional<std::size_t> key;  ///< Its place in `key_columns`.
      };

      void pair_columns(Side const& side, Side const& other) {
        for (std::size_t column = 0; column < side.columns().size(); ++column) {
          auto const& name = side.columns()[column];
          auto const partner = other.find(name);
          if (!partner || side.find(other.columns()[*partner]) != column) {
            if (side.reader().is_redundant(column)) continue;
            findings_->add_missing_column(
                fmt::format("{}: column {} is missing from {}", side.name, excerpt(name), other.name));
          } else if (&side == &left_) {
            auto const key = std::ranges::find(key_columns, lower_case(name));
            pairs_.push_back({column, *partner, std::nullopt});
            if (key != key_columns.end()) pairs_.back().key = key - key_columns.begin();
          }
        }
      }

      bool is_equal(ColumnPair const& pair) const {
        return same_value(left_.row->cells[pair.left], right_.row->cells[pair.right]);
      }

      EventKey key_of(Side const& side) const {
        EventKey key{};
        for (auto const& pair : pairs_) {
          if (pair.key)
            key[*pair.key] = number_in(side.row->cells[&side == &left_ ? pair.left : pair.right]).value_or(0);
        }
        return key;
      }

      /// Rows pair up in order. Where their events part, one side is held back, so that a lost row or event does not
      /// make all later ones differ. This only shapes the report: the files differ either way.
      Side* side_with_extra_row() {
        if (!left_.row || !right_.row) return left_.row ? &left_ : &right_;
        auto const left = key_of(left_);
        auto const right = key_of(right_);
        if (left == right || only_the_keys_differ()) return nullptr;
        if (left == last_key_ || right == last_key_) return left == last_key_ ? &left_ : &right_;
        if (left < right) return &left_;
        return right < left ? &right_ : nullptr;
      }

      bool only_the_keys_differ() const {
        return std::ranges::all_of(pairs_, [&](auto const& pair) { return pair.key || is_equal(pair); });
      }

      void pass_extra_rows(Side& side) {
        auto const start = fmt::format("{}:{}: {}", side.name, side.row->line, side.event_name());
        std::uint64_t rows = 0;
        do {
          ++rows;
          side.advance();
        } while (side.row && side_with_extra_row() == &side);
        findings_->add_missing_rows(rows, fmt::format("{}{} missing from {}", start, counted(rows, "row"),
                                                      (&side == &left_ ? right_ : left_).name));
      }

      void compare_rows() {
        for (auto const& pair : pairs_) {
          if (is_equal(pair)) continue;
          findings_->add_cell([&] {
            auto const& left = left_.row->cells[pair.left];
            auto const& right = right_.row->cells[pair.right];
            return fmt::format("{}:{}: {}column {}: {}, but {}:{} has {}", left_.name, left_.row->line,
                               left_.event_name(), excerpt(left_.columns()[pair.left]), shown(left, right), right_.name,
                               right_.row->line, shown(right, left));
          });
        }
        findings_->count_row_pair();
        last_key_ = key_of(left_);
        left_.advance();
        right_.advance();
      }

      Side left_;
      Side right_;
      Findings* findings_;
      std::vector<ColumnPair> pairs_;
      std::optional<EventKey> last_key_;
    };
  }  // namespace

  void compare_tables(TableFile const& left, TableFile const& right, Findings& findings) {
    Comparison(left, right, findings).run();
  }
}  // namespace sluice::cli
