#include "plugins/Slide/src/tiff/PlainSeries.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "plugins/Slide/src/Units.h"
#include "plugins/Slide/src/tiff/ImageJ.h"
#include "plugins/Slide/src/tiff/Qptiff.h"
#include "plugins/Slide/src/tiff/Shaped.h"

namespace sluice::slide {
  namespace {
    /// A scanner writes one image to a file. tifffile describes each array that it has written.
    enum class Writer { unknown, scanner, tifffile };

    /// MetaMorph's, with an entry for each plane.
    constexpr std::uint16_t stack_planes_tag = 33629;

    std::string name_in_description(TiffPage const& page) {
      std::string_view text = *page.description;
      if (page.is_marked(FILETYPE_MASK)) return "mask";
      if (is_qptiff(text)) return qptiff_role(text);
      if (text.starts_with("Aperio")) {
        text.remove_prefix(text.find('\n') + 1);
        text = text.substr(0, text.find(' '));
      }
      return names_associated_image(text) ? std::string(text) : "";
    }

    /// Pages that are alike are focal planes.
    std::vector<TiffSeries> group_alike(std::vector<TiffPage> const& pages) {
      std::vector<TiffSeries> all;
      auto const key_of = [](TiffPage const& page, std::string const& name) {
        return std::tuple(page.width, page.height, page.samples, page.bits, page.sample_format, page.is_tiled, name);
      };
      std::map<decltype(key_of(pages.front(), "")), std::size_t> places;
      for (auto const& page : pages) {
        auto const name = name_in_description(page);
        auto const [place, is_new] = places.emplace(key_of(page, name), all.size());
        if (is_new) all.push_back({{{}}, name, !name.empty(), 0});
        all[place->second].levels.front().push_back(page);
        ++all[place->second].planes;
      }
      return all;
    }

    bool is_level(TiffSeries const& candidate, TiffSeries const& image, Writer writer) {
      auto const& page = candidate.first();
      auto const has_its_size = [&](auto const& level) { return level.front().has_size_of(page); };
      if (candidate.levels.front().size() != image.levels.front().size() || !is_reduction(page, image.first()) ||
          std::ranges::any_of(image.levels, has_its_size)) {
        return false;
      }
      // A slide's thumbnail is in strips, though its levels are tiled. Only QPTIFF has its smallest level in strips.
      if (image.first().is_tiled && !page.is_tiled && !is_qptiff_level(*page.description)) return false;
      if (writer == Writer::scanner || page.is_marked(FILETYPE_REDUCEDIMAGE)) return true;
      // Without a mark, only the usual steps tell a level from another image of the same shape.
      auto const step = std::lround(static_cast<double>(image.levels.back().front().width) / page.width);
      bool const has_own_description = !page.description->empty() && *page.description != *image.first().description;
      return writer == Writer::unknown && !has_own_description && step >= 2 && step <= 4;
    }

    bool is_preview(TiffSeries const& candidate, TiffSeries const* image, Writer writer) {
      constexpr std::uint32_t longest_thumbnail_side = 1024;
      auto const& page = candidate.first();
      if (!image) return false;
      return writer == Writer::scanner || page.is_marked(FILETYPE_REDUCEDIMAGE) ||
             (writer == Writer::unknown && image->first().is_tiled && !page.is_tiled &&
              is_reduction(page, image->first()) && max(page.width, page.height) <= longest_thumbnail_side);
    }

    /// Each candidate becomes a level or a preview of the image before it, or an image of its own.
    std::vector<TiffSeries> join_levels(std::vector<TiffSeries> candidates, Writer writer) {
      // Some programs write the small levels or a preview first.
      auto const is_full = [](TiffSeries const& series) {
        return !series.is_associated && !series.first().is_marked(FILETYPE_REDUCEDIMAGE);
      };
      auto const first_full = std::ranges::find_if(candidates, is_full);
      auto* image = first_full == candidates.end() ? nullptr : &*first_full;
      for (auto& candidate : candidates) {
        if (&candidate == image || candidate.is_associated) continue;
        if (image && is_level(candidate, *image, writer)) {
          image->levels.push_back(std::move(candidate.levels.front()));
          candidate.levels.clear();
          std::ranges::stable_sort(image->levels, std::greater{},
                                   [](auto const& level) { return level.front().width; });
        } else if (is_preview(candidate, image, writer)) {
          candidate.is_associated = true;
          if (candidate.name.empty() && is_reduction(candidate.first(), image->first())) candidate.name = "thumbnail";
        } else {
          image = &candidate;
        }
      }
      std::erase_if(candidates, [](TiffSeries const& series) { return series.levels.empty(); });
      return candidates;
    }

    /// An Aperio slide is read without OpenSlide, so that it needs no such library.
    void describe_aperio(TiffSeries& series) {
      std::string_view const text = *series.first().description;
      auto const key = text.find("|MPP");
      auto const value = key == std::string_view::npos ? key : text.find_first_not_of(" =", key + 4);
      auto const size =
          value == std::string_view::npos ? 0 : sound_size(leading_number(text.substr(value)).value_or(0));
      series.pixel_size = {size, size};
      series.may_be_turned = false;
    }
  }  // namespace

  DescribedSeries plain_series(std::vector<TiffPage> const& pages) {
    auto const& first = pages.front();
    auto const& description = *first.description;
    if (auto shaped = shaped_series(pages); !shaped.empty())
      return {"TIFF", join_levels(std::move(shaped), Writer::tifffile)};
    if (pages.size() == 1) {
      auto const planes = TiffHandle(first.file->path).entry(stack_planes_tag);
      if (planes && planes->count > 1) {
        return {
            "MetaMorph stack",
            group_alike(planes_behind(first, static_cast<std::int64_t>(min<std::uint64_t>(planes->count, max_index))))};
      }
    }
    bool const is_aperio = description.starts_with("Aperio");
    auto all = join_levels(group_alike(pages), is_aperio || is_qptiff(description) ? Writer::scanner : Writer::unknown);
    auto const image = std::ranges::find(all, false, &TiffSeries::is_associated);
    auto const described = [&](char const* format, void (*describe)(TiffSeries&)) {
      if (image != all.end()) describe(*image);
      return DescribedSeries{format, std::move(all)};
    };
    if (is_aperio) return described("Aperio", describe_aperio);
    if (is_qptiff(description)) return described("QPTIFF", describe_qptiff);
    if (description.starts_with("ImageJ=") || description.starts_with("SCIFIO="))
      return described("ImageJ", describe_imagej);
    return {"TIFF", std::move(all)};
  }
}  // namespace sluice::slide
