#include "plugins/Slide/src/tiff/TiffSeries.h"

#include <algorithm>
#include <numeric>

#include "HeterogeneousCore/Utilities/interface/Text.h"
#include "plugins/Slide/src/tiff/OmeXml.h"
#include "plugins/Slide/src/tiff/OpenSeries.h"
#include "plugins/Slide/src/tiff/PlainSeries.h"

namespace sluice::slide {
  namespace {
    /// Adds the levels that lie in sub-directories, and returns what else lies there.
    std::vector<TiffSeries> add_sub_levels(TiffSeries& series) {
      constexpr std::size_t most_levels = 40;
      auto const full = series.levels.front();
      auto count = most_levels;
      for (auto const& page : full) count = min(count, page.sub_pages.size());
      std::vector<std::vector<TiffPage>> found(count);
      std::unique_ptr<TiffHandle> handle;
      for (std::size_t number = 0; count > 0 && number < full.size(); ++number) {
        auto const& page = full[number];
        if (number == 0 || page.file != full[number - 1].file) handle = std::make_unique<TiffHandle>(page.file->path);
        for (std::size_t level = 0; level < count; ++level) {
          handle->go_to(page.sub_pages[level]);
          found[level].emplace_back(*handle, page.file);
        }
      }
      std::vector<TiffSeries> others;
      for (auto& pages : found) {
        auto const& page = pages.front();
        if (is_reduction(page, series.levels.back().front())) {
          series.levels.push_back(std::move(pages));
          continue;
        }
        bool const is_associated = page.is_marked(FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
        // A camera puts a preview into the main chain, and the photograph below it.
        if (!is_associated && full.front().is_marked(FILETYPE_REDUCEDIMAGE)) series.is_associated = true;
        others.push_back({{std::move(pages)}, "", is_associated, series.planes, series.times});
      }
      return others;
    }

    ListedImage listed(TiffSeries given, bool renders) {
      auto const series = std::make_shared<TiffSeries const>(std::move(given));
      ListedImage image{series->name, series->is_associated, {}};
      for (std::size_t level = 0; level < max<std::size_t>(series->levels.size(), 1); ++level) {
        image.levels.emplace_back([series, level, renders] {
          if (!series->failure.empty()) throw Error("{}", series->failure);
          return open_series(*series, level, renders);
        });
      }
      return image;
    }
  }  // namespace

  void TiffSeries::set_axes(std::span<Axis const> axes) {
    auto const rank = [](char letter) { return letter == 'T' ? 0 : letter == 'C' ? 2 : 1; };
    auto const place_of = [&](std::int64_t number) {
      std::array<std::int64_t, 3> place{};
      std::array<std::int64_t, 3> strides{1, 1, 1};
      for (auto const& [letter, size] : axes) {
        place.at(rank(letter)) += std::exchange(number, number / size) % size * strides.at(rank(letter));
        strides.at(rank(letter)) *= size;
      }
      return place;
    };
    std::vector<std::int64_t> order(levels.front().size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, place_of);
    auto const last = place_of(order.back());
    times = static_cast<Index>(last[0] + 1);
    planes = static_cast<Index>(last[1] + 1);
    for (auto& pages : levels) {
      auto const stored = std::exchange(pages, {});
      for (auto const number : order) pages.push_back(stored[number]);
    }
  }

  bool names_associated_image(std::string_view name) {
    auto word = lower_case(trimmed(name));
    std::erase_if(word, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
    if (word.ends_with("image")) word.resize(word.size() - 5);
    if (word.starts_with("slide")) word.erase(0, 5);
    return std::ranges::count(std::array{"label", "macro", "thumbnail", "overview", "preview"}, word) > 0;
  }

  bool is_reduction(TiffPage const& page, TiffPage const& larger) {
    if (!page.has_pixels_like(larger) || page.width > larger.width || page.height > larger.height ||
        page.has_size_of(larger) || page.is_marked(FILETYPE_MASK)) {
      return false;
    }
    auto const skew =
        abs(static_cast<double>(page.width) * larger.height - static_cast<double>(page.height) * larger.width);
    return skew <= 2.0 * (static_cast<double>(larger.width) + larger.height);
  }

  ImageFile list_tiff_images(std::filesystem::path const& path, ReadOptions const& options) {
    if (!options.axes.empty()) throw ConfigError("'{}' is a TIFF, and `axes` is for Zarr arrays", path.string());
    auto const pages = read_pages(path);
    auto [format, all] =
        is_ome_xml(*pages.front().description) ? DescribedSeries{"OME-TIFF", ome_series(pages)} : plain_series(pages);
    // A mask may well be named "label".
    if (all.size() == 1) all.front().is_associated = false;
    ImageFile file{format, {}};
    for (auto& series : all) {
      auto const others = series.levels.size() == 1 ? add_sub_levels(series) : std::vector<TiffSeries>();
      file.images.push_back(listed(std::move(series), options.renders));
      for (auto const& other : others) file.images.push_back(listed(other, options.renders));
    }
    return file;
  }
}  // namespace sluice::slide
