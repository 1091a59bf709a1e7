#include "plugins/Slide/src/tiff/Shaped.h"

#include <nlohmann/json.hpp>

namespace sluice::slide {
  namespace {
    using nlohmann::json;

    /// The axes that run across pages, the fastest first.
    std::optional<std::vector<TiffSeries::Axis>> page_axes(json const& fields, TiffPage const& page) {
      auto const shape = fields.at("shape").get<std::vector<std::int64_t>>();
      auto letters = fields.value("axes", "");
      if (letters.size() != shape.size()) letters.assign(shape.size(), 'Z');
      auto const page_cells = static_cast<double>(page.width) * page.height * page.samples;
      double cells = 1;
      std::vector<TiffSeries::Axis> axes;
      for (auto axis = shape.size(); axis-- > 0;) {
        if (shape[axis] < 1) return std::nullopt;
        if (cells < page_cells) {
          cells *= static_cast<double>(shape[axis]);
        } else {
          axes.push_back({letters[axis] == 'S' ? 'C' : letters[axis], shape[axis]});
        }
      }
      return cells == page_cells ? std::optional(axes) : std::nullopt;
    }
  }  // namespace

  std::vector<TiffSeries> shaped_series(std::vector<TiffPage> const& pages) try {
    std::vector<TiffSeries> all;
    for (auto page = pages.begin(); page != pages.end();) {
      if (!page->description->starts_with('{')) return {};
      auto const fields = json::parse(*page->description);
      auto const axes = page_axes(fields, *page);
      if (!axes) return {};
      std::int64_t count = 1;
      for (auto const& axis : *axes)
        count = min<std::int64_t>(count * min<std::int64_t>(axis.size, max_index), max_index);
      auto& series = all.emplace_back();
      for (auto const* const key : {"name", "Name"}) {
        if (fields.contains(key) && fields[key].is_string()) series.name = fields[key];
      }
      series.is_associated = names_associated_image(series.name) || page->is_marked(FILETYPE_MASK);
      if (count > 1 && fields.value("truncated", false)) {
        series.levels.push_back(planes_behind(*page++, count));
      } else {
        if (count > pages.end() - page)
          throw Error("it describes {} planes, but has pages for only {}", count, pages.end() - page);
        series.levels.emplace_back(page, page + count);
        page += count;
      }
      series.set_axes(*axes);
    }
    return all;
  } catch (json::exception const&) {
    return {};
  }
}  // namespace sluice::slide
