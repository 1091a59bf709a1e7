#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <fstream>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "plugins/Slide/src/Micrometres.h"
#include "plugins/Slide/src/tiff/OmeXml.h"

// Which pages of a file make up its image and the levels of its pyramid.

namespace sluice::slide {
  namespace {
    namespace fs = std::filesystem;

    constexpr std::size_t most_pages = 100'000;
    constexpr std::uint32_t ndpi_tag = 65420;

    void require_tiff(fs::path const& path) {
      auto const has_extension = [&](char const* extension) {
        return boost::iequals(path.extension().string(), extension);
      };
      if (has_extension(".mrxs")) throw Error("3DHISTECH's MRXS is not supported");
      if (has_extension(".ndpi")) throw Error("Hamamatsu's NDPI is not supported");
      std::error_code ignored;
      if (fs::is_directory(path, ignored)) throw Error("it is a folder; a Zarr store needs source.type=ZarrReader");
      if (path == "-" || fs::is_other(path, ignored)) throw Error("a TIFF must be a regular file");
      std::ifstream file(path, std::ios::binary);
      if (!file) throw Error("cannot open it: {}", system_failure());
      std::string start(132, '\0');
      file.read(start.data(), std::ssize(start));
      if (start.ends_with("DICM")) throw Error("DICOM is not supported");
      if (!start.starts_with("II") && !start.starts_with("MM")) throw Error("it is not a TIFF file");
    }

    /// The number after `key` in text like "MPP = 0.499"; 0 if there is none.
    double number_after(std::string_view text, std::string_view key) {
      double number = 0;
      if (auto const at = text.find(key); at != std::string_view::npos) {
        std::from_chars(text.data() + at + key.size(), text.data() + text.size(), number);
      }
      return number;
    }

    PixelSize plain_pixel_size(TiffHandle const& handle, std::string_view description) {
      if (description.starts_with("Aperio")) {
        auto const size = in_micrometres(number_after(description, "MPP = "), "um");
        return {size, size};
      }
      auto const code = handle.tag<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT);
      std::string_view unit = code == RESUNIT_CENTIMETER ? "cm" : code == RESUNIT_INCH ? "in" : "";
      if (auto const at = description.find("\nunit=");
          description.starts_with("ImageJ=") && at != std::string_view::npos) {
        unit = description.substr(at + 6, description.find('\n', at + 1) - at - 6);
      }
      auto const size = [&](std::uint32_t tag) {
        auto const per_unit = handle.tag<float>(tag).value_or(0);
        // What programs write when they do not know.
        bool const is_placeholder =
            (unit == "in" && (per_unit == 1 || per_unit == 25.4F || per_unit == 72 || per_unit == 96)) ||
            (unit == "cm" && per_unit == 10);
        return is_placeholder || per_unit <= 0 ? 0 : in_micrometres(1.0 / per_unit, unit);
      };
      return {size(TIFFTAG_XRESOLUTION), size(TIFFTAG_YRESOLUTION),
              in_micrometres(number_after(description, "\nspacing="), unit)};
    }

    /// Pages like the first are focal planes, unless ImageJ says otherwise.
    TiffLevel plain_level(std::vector<TiffPage> const& pages, std::string_view description) {
      // A preview or a label may stand before the image.
      auto const first = std::ranges::max_element(
          pages, {}, [](TiffPage const& page) { return std::uint64_t{page.width} * page.height; });
      TiffLevel level;
      std::ranges::copy_if(pages, std::back_inserter(level.pages), [&](TiffPage const& page) {
        return page.has_size_of(*first) && page.has_pixels_like(*first) && page.is_tiled == first->is_tiled &&
               (page.subfile_type & FILETYPE_MASK) == 0;
      });
      if (level.pages.empty()) throw Error("it has no image");
      level.planes = static_cast<Index>(level.pages.size());
      if (!description.starts_with("ImageJ=")) return level;
      auto const count = [&](std::string_view key) {
        return max(saturating_cast<Index>(number_after(description, key)), 1);
      };
      if (count("\nimages=") > level.planes)
        throw Error("an ImageJ stack without a page for each plane is not supported");
      auto const pages_in_plane = std::int64_t{count("\nchannels=")} * count("\nframes=");
      if (level.planes % pages_in_plane != 0)
        throw Error("its ImageJ description does not fit its {} pages", level.planes);
      level.times = count("\nframes=");
      level.planes = static_cast<Index>(level.planes / pages_in_plane);
      return level;
    }

    /// A label, or an overview of the glass, has another shape.
    bool is_reduced(TiffPage const& page, TiffPage const& larger) {
      if (!page.has_pixels_like(larger) || page.width > larger.width || page.height > larger.height ||
          page.has_size_of(larger))
        return false;
      auto const skew =
          abs(static_cast<double>(page.width) * larger.height - static_cast<double>(page.height) * larger.width);
      return (page.subfile_type & FILETYPE_MASK) == 0 &&
             skew <= 2.0 * (static_cast<double>(larger.width) + larger.height);
    }

    void add_level(std::vector<TiffLevel>& levels, std::vector<TiffPage> pages) {
      auto const& full = levels.front();
      if (pages.size() != full.pages.size() || !is_reduced(pages[0], levels.back().pages[0])) return;
      PixelSize const size{full.pixel_size.x * full.pages[0].width / pages[0].width,
                           full.pixel_size.y * full.pages[0].height / pages[0].height, full.pixel_size.z};
      levels.push_back({std::move(pages), full.planes, full.times, size});
    }

    void add_sub_levels(std::vector<TiffLevel>& levels, TiffHandle& handle) {
      auto const full = levels.front().pages;
      constexpr std::size_t most_levels = 40;
      for (std::size_t level = 0; level < min(full.front().sub_pages.size(), most_levels); ++level) {
        std::vector<TiffPage> pages;
        for (auto const& page : full) {
          if (level >= page.sub_pages.size()) return;
          handle.go_to(page.sub_pages[level]);
          pages.emplace_back(handle);
        }
        add_level(levels, std::move(pages));
      }
    }

    /// A slide's thumbnail is in strips, though its levels are tiled.
    void add_later_levels(std::vector<TiffLevel>& levels, std::vector<TiffPage> pages) {
      auto const full = levels.front().pages.front();
      std::erase_if(pages, [&](TiffPage const& page) {
        bool const is_level = page.is_tiled || (!full.is_tiled && (page.subfile_type & FILETYPE_REDUCEDIMAGE) != 0);
        return !is_level || !is_reduced(page, full);
      });
      std::ranges::stable_sort(pages, std::greater{},
                               [](TiffPage const& page) { return std::pair(page.width, page.height); });
      for (auto first = pages.begin(); first != pages.end();) {
        auto const end =
            std::find_if(first, pages.end(), [&](TiffPage const& page) { return !page.has_size_of(*first); });
        add_level(levels, {std::exchange(first, end), end});
      }
    }

    std::vector<TiffLevel> levels_of(fs::path const& path) {
      require_tiff(path);
      TiffHandle handle(path);
      if (TIFFFindField(handle.get(), ndpi_tag, TIFF_ANY)) throw Error("Hamamatsu's NDPI is not supported");
      std::string const description = handle.tag<char const*>(TIFFTAG_IMAGEDESCRIPTION).value_or("");
      auto const pixel_size = plain_pixel_size(handle, description);
      std::vector pages{TiffPage(handle)};
      while (handle.go_to_next()) {
        if (pages.size() == most_pages) throw Error("it is past the limit of {} pages", most_pages);
        pages.emplace_back(handle);
      }
      bool const is_ome = is_ome_xml(description);
      std::vector levels{is_ome ? ome_level(description, pages) : plain_level(pages, description)};
      if (!is_ome) levels[0].pixel_size = pixel_size;
      add_sub_levels(levels, handle);
      if (levels.size() == 1 && !is_ome) add_later_levels(levels, std::move(pages));
      return levels;
    }
  }  // namespace

  std::vector<TiffLevel> find_tiff_levels(fs::path const& path) {
    try {
      return levels_of(path);
    } catch (Error const& error) {
      throw Error("{}: {}", path.string(), error.what());
    }
  }
}  // namespace sluice::slide
