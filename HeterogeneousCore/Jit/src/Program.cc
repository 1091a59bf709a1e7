#include "HeterogeneousCore/Jit/src/Program.h"

#include <algorithm>
#include <mutex>
#include <set>

namespace sluice::detail {
  void Program::set_code(std::string_view before, std::string_view body, std::string_view sizes) {
    if (auto const count = words() - (takes_views ? 1 : 0); count > most_words) {
      throw ConfigError("{} has too many columns and parameters: they count {}, and the limit is {}", subject, count,
                        most_words);
    }
    headers.front().text = fmt::format(
        "{}\n#line 1 \"the call\"\n"
        "namespace sluice::detail {{ SLUICE_KERNEL void run_program(Index i, Word const* words, bool holds_row) {{ {} "
        "}}\n"
        "SLUICE_KERNEL Index resolve_sizes(Word* words) {{ {} }} }}\n",
        before, body, sizes);
  }

  std::size_t Program::add_check(std::string const& message) {
    // A failure may be reported after its kernel has gone, so messages are never freed.
    static std::mutex mutex;
    static auto& messages = *new std::set<std::string>;
    std::scoped_lock const lock(mutex);
    auto const* const kept = messages.insert(message).first->c_str();
    auto const place = static_cast<std::size_t>(std::ranges::find(checks, kept) - checks.begin());
    if (place == checks.size()) checks.push_back(kept);
    return place;
  }

  std::string cpp_name(ColumnType type) {
    if (type == ColumnType::boolean) return "bool";
    if (type == ColumnType::float32) return "float";
    if (type == ColumnType::float64) return "double";
    return fmt::format("std::{}_t", name_of(type));
  }
}  // namespace sluice::detail
