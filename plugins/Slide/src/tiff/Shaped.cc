#include "plugins/Slide/src/tiff/Shaped.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace sluice::slide {
  namespace {
    using nlohmann::json;

    struct ArrayAxes {
      std::vector<TiffSeries::Axis> across_pages;  ///< The fastest first.
      std::string within_page;                     ///< The letters of those longer than 1; empty if they have none.
    };

    std::optional<ArrayAxes> axes_of(json const& fields, TiffPage const& page) {
      auto const shape = fields.at("shape").get<std::vector<std::int64_t>>();
      auto const letters = fields.value("axes", "");
      bool const is_named = letters.size() == shape.size();
      auto const page_cells = static_cast<double>(page.width) * page.height * page.samples;
      double cells = 1;
      ArrayAxes axes;
      for (auto axis = shape.size(); axis-- > 0;) {
        if (shape[axis] < 1) return std::nullopt;
        auto const letter = is_named ? static_cast<char>(std::toupper(static_cast<unsigned char>(letters[axis]))) : 'Z';
        if (cells >= page_cells) {
          axes.across_pages.push_back({letter == 'S' ? 'C' : letter, shape[axis]});
          continue;
        }
        cells *= static_cast<double>(shape[axis]);
        if (is_named && shape[axis] > 1) axes.within_page.insert(0, 1, letter);
      }
      return cells == page_cells ? std::optional(axes) : std::nullopt;
    }

    /// tifffile stores any leading axis of three or four as the planes of a colour image.
    void split_samples(std::vector<TiffPage>& pages) {
      for (auto const& whole : std::exchange(pages, {})) {
        for (std::uint16_t sample = 0; sample < whole.samples; ++sample) {
          auto& page = pages.emplace_back(whole);
          page.first_sample = sample;
          page.samples = 1;
          page.is_planar = false;
          page.photometric = PHOTOMETRIC_MINISBLACK;
          page.sub_pages.clear();
        }
      }
    }

    void apply_axes(TiffSeries& series, ArrayAxes axes) {
      auto const first = series.first();
      auto const& letters = axes.within_page;
      auto const is_x_or_y = [](TiffSeries::Axis const& axis) {
        return axis.size > 1 && (axis.letter == 'X' || axis.letter == 'Y');
      };
      bool const has_planes_as_samples =
          first.samples > 1 && (letters.find('Z') != std::string::npos || letters.find('T') != std::string::npos);
      if (std::ranges::any_of(axes.across_pages, is_x_or_y) || letters.find("XY") != std::string::npos ||
          (has_planes_as_samples && !first.is_planar)) {
        series.failure = "the pages are not the Y and X of the axes that it names; save the array with those two last";
        return;
      }
      if (has_planes_as_samples) {
        split_samples(series.levels.front());
        axes.across_pages.insert(axes.across_pages.begin(), {letters.front(), first.samples});
      }
      series.set_axes(axes.across_pages);
    }
  }  // namespace

  std::vector<TiffSeries> shaped_series(std::vector<TiffPage> const& pages) try {
    std::vector<TiffSeries> all;
    std::int64_t planes = 0;
    for (auto page = pages.begin(); page != pages.end();) {
      if (!page->description->starts_with('{')) return {};
      auto const fields = json::parse(*page->description);
      auto const axes = axes_of(fields, *page);
      if (!axes) return {};
      std::int64_t count = 1;
      for (auto const& axis : axes->across_pages)
        count = min<std::int64_t>(count * min<std::int64_t>(axis.size, max_index), max_index);
      planes += count * (page->is_planar ? page->samples : 1);
      if (std::cmp_greater(planes, most_planes)) throw Error("it is past the limit of {} planes", most_planes);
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
      apply_axes(series, *axes);
    }
    return all;
  } catch (json::exception const&) {
    return {};
  }
}  // namespace sluice::slide
