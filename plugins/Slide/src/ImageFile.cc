#include "plugins/Slide/src/ImageFile.h"

#include <algorithm>
#include <fstream>

#include "HeterogeneousCore/Table/interface/FileFormat.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/Text.h"
#include "plugins/Slide/src/openslide/VendorSlide.h"
#include "plugins/Slide/src/tiff/TiffSeries.h"
#include "plugins/Slide/src/zarr/OmeZarr.h"

namespace sluice::slide {
  namespace {
    namespace fs = std::filesystem;

    enum class Container { other, tiff, dicom };

    Container container_of(fs::path const& path) {
      using namespace std::string_view_literals;
      std::string start(132, '\0');
      std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
      // A DICOM file may start as a TIFF does, for the sake of older readers.
      if (start.ends_with("DICM")) return Container::dicom;
      for (auto const magic : {"II*\0"sv, "II+\0"sv, "MM\0*"sv, "MM\0+"sv}) {
        if (start.starts_with(magic)) return Container::tiff;
      }
      return Container::other;
    }

    std::string list_for_choice(ImageFile const& file) {
      constexpr std::size_t most_listed = 20;
      std::string text;
      for (std::size_t number = 0; number < min(file.images.size(), most_listed); ++number) {
        auto const& image = file.images[number];
        text += fmt::format("\n  {}{}{}: ", number, image.name.empty() ? "" : ", ",
                            image.name.empty() ? "" : excerpt(image.name));
        try {
          auto const form = image.levels.front()()->form();
          text += fmt::format("{} x {} pixels", form.pieces.width, form.pieces.height);
        } catch (Error const& error) {
          text += error.what();
        }
      }
      return file.images.size() > most_listed ? text + "\n  `sluice inspect` lists the rest" : text;
    }

    ListedImage const& chosen_image(ImageFile const& file, fs::path const& path, std::string const& choice) {
      std::vector<ListedImage const*> found;
      for (std::size_t number = 0; number < file.images.size(); ++number) {
        auto const& image = file.images[number];
        if (choice == std::to_string(number)) return image;
        if (choice.empty() ? !image.is_associated : equal_ignoring_case(image.name, choice)) found.push_back(&image);
      }
      if (found.size() == 1 && (!choice.empty() || file.reservation.empty())) return *found.front();
      auto const problem = !choice.empty()
                               ? fmt::format("has {} image {}", found.empty() ? "no" : "more than one", excerpt(choice))
                           : found.empty()    ? std::string("holds only labels or previews")
                           : found.size() > 1 ? fmt::format("holds {} images", found.size())
                                              : file.reservation;
      throw ConfigError("'{}' {}; choose one with the reader's key `image`, as in --set source.image=0:{}",
                        path.string(), problem, list_for_choice(file));
    }
  }  // namespace

  bool is_slide_file(std::string const& path) {
    if (std::error_code missing; !fs::is_regular_file(path, missing)) return false;
    // Loading OpenSlide takes longer than converting a small table does.
    return container_of(path) != Container::other || (!find_table_format(path) && !vendor_of(path).empty());
  }

  ImageFile list_images(fs::path const& path, ReadOptions const& options) {
    std::error_code missing;
    if (fs::is_directory(path, missing)) return list_zarr_images(path, options);
    if (path == "-" || fs::is_other(path, missing)) throw Error("a slide must be a regular file");
    if (!std::ifstream(path)) throw Error("cannot open it: {}", system_failure());

    auto const vendor = vendor_of(path);
    // OpenSlide knows neither the planes and channels of these, nor samples of more than 8 bits.
    if (!vendor.empty() && vendor != "generic-tiff" && vendor != "aperio") return list_vendor_images(path, vendor);
    auto const container = container_of(path);
    if (container == Container::dicom) refuse_vendor_file("a DICOM file");
    if (container == Container::tiff) {
      if (auto const maker = maker_of_tiff(path); !maker.empty())
        refuse_vendor_file(fmt::format("a slide of {}", maker));
      return list_tiff_images(path, options);
    }
    // These are an index or a preview, beside the files that hold the pixels.
    auto const extension = lower_case(path.extension().string());
    if (extension == ".mrxs") refuse_vendor_file("a MIRAX slide");
    if (extension == ".vms" || extension == ".vmu") refuse_vendor_file("a slide of Hamamatsu");
    throw Error("it is not a TIFF file, nor a slide that OpenSlide recognises");
  }

  std::unique_ptr<StoredImage> open_image(fs::path const& path, std::string const& image, Index level,
                                          ReadOptions const& options) {
    return naming_file(path, [&] {
      auto const file = list_images(path, options);
      auto const& levels = chosen_image(file, path, image).levels;
      if (level >= std::ssize(levels))
        throw ConfigError("'{}' has no level {}; its last is {}", path.string(), level, levels.size() - 1);
      return levels[level]();
    });
  }
}  // namespace sluice::slide
