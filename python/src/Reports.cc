#include "python/src/Reports.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>

#include "HeterogeneousCore/Framework/interface/StoredAccumulator.h"

namespace sluice::python {
  namespace {
    nb::dict columns_of(TallyTable const& table) {
      nb::dict columns;
      if (!table.names.empty()) columns["name"] = table.names;
      for (std::size_t i = 0; i < table.schema.size(); ++i) columns[table.schema[i].name.c_str()] = table.columns[i];
      return columns;
    }

    nb::bytes bytes_of(TallyWords words) { return nb::bytes(words.data(), words.size_bytes()); }

    std::vector<TallyWord> words_in(nb::bytes const& bytes, std::size_t count) {
      if (bytes.size() != count * sizeof(TallyWord)) throw Error("the sums of a shard do not fit their accumulator");
      std::vector<TallyWord> words(count);
      std::memcpy(words.data(), bytes.data(), bytes.size());
      return words;
    }
  }  // namespace

  nb::dict to_python(detail::Report const& report) {
    nb::dict made;
    made["backend"] = name_of(report.execution.devices.at(0).backend());
    made["events"] = report.events;
    made["events_skipped"] = report.events_skipped;
    made["seconds"] = report.seconds;
    made["warm_events_per_second"] = report.warm_events_per_second;
    made["launches_recorded"] = report.counts.launches_recorded;
    made["launches_issued"] = report.counts.launches_issued;
    made["launches_replayed"] = report.counts.launches_replayed;
    made["copies_recorded"] = report.counts.copies_recorded;
    made["copies_issued"] = report.counts.copies_issued;
    made["peak_device_bytes"] = report.peak_device_bytes;
    nb::dict jit;
    jit["compiled"] = report.jit.compiled;
    jit["cached"] = report.jit.cached;
    made["jit"] = jit;
    nb::list modules;
    for (auto const& module : report.modules) {
      nb::dict entry;
      entry["name"] = module.name;
      entry["type"] = module.type;
      entry["events"] = module.events;
      entry["rejected"] = module.rejected;
      entry["host_seconds"] = module.host_seconds;
      entry["device_seconds"] = module.device_seconds;
      entry["kernel_seconds"] = module.kernel_seconds;
      entry["recording"] = module.recording();
      modules.append(entry);
    }
    made["modules"] = modules;
    return made;
  }

  nb::dict to_python(detail::Accumulated const& accumulated) {
    nb::dict all;
    for (auto const& [name, table] : accumulated) all[name.c_str()] = columns_of(table);
    return all;
  }

  nb::dict to_python(detail::ExactSums const& sums) {
    nb::dict all;
    for (auto const& [name, words] : sums) all[name.c_str()] = bytes_of(words);
    return all;
  }

  nb::bytes add_sums(nb::bytes const& first, nb::bytes const& second) {
    auto words = words_in(first, first.size() / sizeof(TallyWord));
    std::ranges::transform(words, words_in(second, words.size()), words.begin(), std::plus());
    return bytes_of(words);
  }

  nb::dict table_of_sums(std::string const& module_entry, std::string const& name, nb::bytes const& sums) {
    auto const kind = stored_accumulator(module_entry, name);
    return columns_of(kind.table(words_in(sums, kind.words)));
  }
}  // namespace sluice::python
