#include "plugins/Slide/src/openslide/VendorSlide.h"

#include <algorithm>

#include "plugins/Slide/src/openslide/SceneImage.h"
#include "plugins/Slide/src/tiff/TiffImage.h"

namespace sluice::slide {
  namespace {
    namespace fs = std::filesystem;

    constexpr std::uint16_t ndpi_tag = 65420;

    bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

    /// None if the file is no TIFF, or one that only OpenSlide can read, as a large NDPI is.
    std::vector<TiffPage> pages_if_any(fs::path const& path) {
      try {
        return read_pages(path);
      } catch (Error const&) {
        return {};
      }
    }

    /// The page of each level if the tiles of the pages are the scene, and otherwise none.
    std::vector<TiffPage> pages_of_scene(OpenSlide const& slide, std::string const& vendor,
                                         std::span<TiffPage const> pages) {
      if (vendor != "philips" && vendor != "ventana" && vendor != "trestle") return {};
      std::vector<TiffPage> found;
      for (auto const& [level, downsample] : slide.levels()) {
        // OpenSlide gives tiles no sides where they overlap. Philips pads each level to whole tiles.
        auto const holds_level = [&, &level = level](TiffPage const& page) {
          auto const fits = [&](std::int64_t side, std::int64_t wanted) {
            return vendor == "philips" ? side >= wanted : side == wanted;
          };
          return page.is_tiled && std::cmp_equal(page.piece_width, level.tile_width) &&
                 std::cmp_equal(page.piece_height, level.tile_height) && fits(page.width, level.width) &&
                 fits(page.height, level.height);
        };
        auto const page = std::ranges::find_if(pages, holds_level);
        if (page == pages.end() || !page->is_rgb() || page->samples != 3 || page->bits != 8) return {};
        found.push_back(*page);
        pages = {page + 1, pages.end()};
      }
      return found;
    }

    /// What the file holds besides OpenSlide's scene, as far as that shows.
    std::string left_out(OpenSlide const& slide, std::string const& vendor, std::vector<TiffPage> const& pages) {
      auto const description = vendor == "leica" && !pages.empty() ? *pages.front().description : "";
      if (contains(description, ">fluorescence<")) return "areas in fluorescence";
      if (slide.number("dicom.NumberOfOpticalPaths") > 1) return "further optical paths";
      auto const& full = slide.levels().front().tiling;
      auto const is_full = [&](TiffPage const& page) { return page.width == full.width && page.height == full.height; };
      bool const has_planes = contains(description, " z=\"1\"") || slide.number("hamamatsu.NoLayers") > 1 ||
                              slide.number("ventana.Z-layers") > 1 || std::ranges::count_if(pages, is_full) > 1;
      return has_planes ? "further focal planes" : "";
    }
  }  // namespace

  std::string vendor_of(fs::path const& path) {
    auto const* const library = OpenSlideLibrary::find();
    auto const* const vendor = library ? library->detect_vendor(path.c_str()) : nullptr;
    return vendor ? vendor : "";
  }

  ImageFile list_vendor_images(fs::path const& path, std::string const& vendor) {
    auto const& library = *OpenSlideLibrary::find();
    auto const slide = std::make_shared<OpenSlide const>(library, path);
    auto const pages = pages_if_any(path);
    auto const own_pages = pages_of_scene(*slide, vendor, pages);
    ImageFile file{fmt::format("{}, with {} from OpenSlide {}", vendor, own_pages.empty() ? "pixels" : "its geometry",
                               library.get_version()),
                   {{}}};
    for (Index level = 0; level < std::ssize(slide->levels()); ++level) {
      file.images[0].levels.emplace_back([slide, own_pages, level] {
        if (own_pages.empty()) return open_scene(slide, level);
        return open_tiff_level({{own_pages[level]}, slide->levels()[level].tiling, scene_traits(*slide)}, false);
      });
    }
    for (auto const& image : slide->associated_images()) {
      file.images.push_back({image.name, true, {[slide, image] { return open_associated(slide, image); }}});
    }
    if (auto const bounds = slide->box("openslide.bounds-")) {
      file.facts.emplace_back("scanned region",
                              fmt::format("{},{},{},{}", bounds->x, bounds->y, bounds->width, bounds->height));
    }
    if (auto const more = left_out(*slide, vendor, pages); !more.empty())
      file.reservation = fmt::format("has {}, which OpenSlide does not read", more);
    return file;
  }

  std::string maker_of_tiff(fs::path const& path) {
    TiffHandle const handle(path);
    auto const software = handle.text(TIFFTAG_SOFTWARE);
    auto const description = handle.text(TIFFTAG_IMAGEDESCRIPTION);
    // A converter may have copied a maker's XML into the annotations of an OME-TIFF.
    if (contains(description, "openmicroscopy.org/Schemas/OME")) return {};
    if (handle.entry(ndpi_tag)) return "Hamamatsu (NDPI)";
    if (contains(handle.bytes_of(TIFFTAG_XMLPACKET), "<iScan")) return "Ventana";
    if (software.starts_with("MedScan")) return "Trestle";
    if (software.starts_with("Philips") && contains(description, "DPUfsImport")) return "Philips";
    if (contains(description, "leica-microsystems.com/scn/")) return "Leica";
    return {};
  }

  void refuse_vendor_file(std::string_view kind) {
    auto const* const library = OpenSlideLibrary::find();
    if (!library) {
      throw Error(
          "it is {}, which needs OpenSlide; install openslide-bin from PyPI, openslide from conda-forge, or "
          "Debian's libopenslide0",
          kind);
    }
    throw Error(
        "it seems to be {}, but OpenSlide {} does not recognise it; {}it may be damaged, or lack files that belong "
        "beside it",
        kind, library->get_version(), library->read_icc_profile ? "" : "DICOM needs version 4, or else ");
  }
}  // namespace sluice::slide
