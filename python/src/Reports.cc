#include "python/src/Reports.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace sluice::python {
  nb::dict to_python(detail::Report const& report) {
    nb::dict made;
    made["backend"] = name_of(report.execution.devices.at(0).backend());
    made["events"] = report.events;
    made["events_skipped"] = report.events_skipped;
    made["seconds"] = report.seconds;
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
      entry["recording"] = module.recording();
      modules.append(entry);
    }
    made["modules"] = modules;
    return made;
  }

  nb::dict to_python(detail::Accumulated const& accumulated) {
    nb::dict all;
    for (auto const& [name, table] : accumulated) {
      nb::dict columns;
      for (std::size_t i = 0; i < table.schema.size(); ++i) columns[table.schema[i].name.c_str()] = table.columns[i];
      all[name.c_str()] = columns;
    }
    return all;
  }
}  // namespace sluice::python
