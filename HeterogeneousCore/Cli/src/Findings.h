#pragma once

#include <cstdint>
#include <string>

namespace sluice::cli {
  /// What a comparison finds. It prints the first differences as they come, and counts all.
  class Findings {
   public:
    /// Calls `describe` for the line to print, unless enough have been printed.
    template <class Describe>
    void add_cell(Describe const& describe) {
      ++differing_cells_;
      if (takes_example()) print(describe());
    }

    void add_missing_rows(std::uint64_t rows, std::string const& text);
    void add_missing_column(std::string const& text);
    void add_missing_file(std::string const& text);
    void add_differing_file(std::string const& text);
    void add_unreadable(std::string const& cause);

    void count_row_pair() { ++row_pairs_; }
    void count_file_pair() { ++file_pairs_; }

    /// Prints the totals, and returns whether all was equal.
    bool conclude() const;

   private:
    bool takes_example();
    static void print(std::string const& text);

    std::uint64_t examples_ = 0;
    std::uint64_t row_pairs_ = 0;
    std::uint64_t file_pairs_ = 0;
    std::uint64_t differing_cells_ = 0;
    std::uint64_t missing_rows_ = 0;
    std::uint64_t missing_columns_ = 0;
    std::uint64_t missing_files_ = 0;
    std::uint64_t differing_files_ = 0;
    std::uint64_t unreadable_files_ = 0;
  };

  /// Like "1 row" or "2 rows".
  std::string counted(std::uint64_t count, std::string_view noun);
}  // namespace sluice::cli
