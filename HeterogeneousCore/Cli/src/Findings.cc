#include "HeterogeneousCore/Cli/src/Findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

namespace sluice::cli {
  namespace {
    constexpr std::uint64_t most_examples = 20;
  }

  std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  }

  void Findings::print(std::string const& text) { fmt::print("{}\n", text); }

  bool Findings::takes_example() {
    if (++examples_ == most_examples + 1) print("(further cells and rows are only counted)");
    return examples_ <= most_examples;
  }

  void Findings::add_missing_rows(std::uint64_t rows, std::string const& text) {
    missing_rows_ += rows;
    if (takes_example()) print(text);
  }

  void Findings::add_missing_column(std::string const& text) {
    ++missing_columns_;
    print(text);
  }

  void Findings::add_missing_file(std::string const& text) {
    ++missing_files_;
    print(text);
  }

  void Findings::add_differing_file(std::string const& text) {
    ++differing_files_;
    print(text);
  }

  void Findings::add_unreadable(std::string const& cause) {
    ++unreadable_files_;
    std::fflush(stdout);
    fmt::print(stderr, "sluice: error: {}\n", cause);
  }

  bool Findings::conclude() const {
    std::vector<std::string> totals;
    auto const add = [&](std::uint64_t count, std::string_view noun) {
      if (count > 0) totals.push_back(counted(count, noun));
    };
    add(differing_cells_, "differing cell");
    add(missing_rows_, "missing row");
    add(missing_columns_, "missing column");
    add(missing_files_, "missing file");
    add(differing_files_, "other differing file");
    add(unreadable_files_, "unreadable file");
    if (totals.empty()) {
      fmt::print("equal: {} in {}\n", counted(row_pairs_, "row"), counted(file_pairs_, "file"));
    } else {
      fmt::print("not equal: {}\n", fmt::join(totals, ", "));
    }
    return totals.empty();
  }
}  // namespace sluice::cli
