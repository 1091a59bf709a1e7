#include "HeterogeneousCore/Framework/interface/detail/Registry.h"

#include <fmt/format.h>

#include <atomic>
#include <future>

#include "HeterogeneousCore/Framework/interface/detail/ConversionJob.h"
#include "HeterogeneousCore/Table/interface/FileFormat.h"
#include "test/support/Catch.h"

// ThreadSanitizer sees a missing lock here even where the timing hides it.
TEST_CASE("module types and formats can be read while another thread adds to them") {
  using namespace sluice::detail;
  constexpr std::size_t additions = 200;
  auto const clue = find_module_type("Clue", "");
  auto const* const csv = find_table_format("a.csv");
  auto const types_before = module_types().size();

  std::atomic<bool> is_done = false;
  auto reader = std::async(std::launch::async, [&] {
    bool all_found = true;
    for (bool is_last = false; !is_last;) {
      is_last = is_done;
      all_found &= find_module_type("Clue", "").make == clue.make && find_table_format("a.csv") == csv &&
                   conversion_job("a.csv", "b.csv").modules.size() == 1;
    }
    return all_found;
  });
  for (std::size_t i = 0; i < additions; ++i) {
    sluice_register_module(abi_version, fmt::format("Alias{}", i).c_str(), "Clue by another name", clue.make, nullptr);
    register_file_format({".alias", "", "", "", csv->table});
  }
  is_done = true;
  CHECK(reader.get());
  CHECK(module_types().size() == types_before + additions);
  CHECK(find_table_format("a.alias")->table == csv->table);
}
