#include "plugins/Slide/src/openslide/OpenSlide.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/Slide/src/Colours.h"
#include "plugins/Slide/src/Units.h"

namespace sluice::slide {
  OpenSlide::OpenSlide(OpenSlideLibrary const& library, std::filesystem::path path)
      : library_(library), path_(std::move(path)), shared_(open()) {
    levels_.resize(library_.get_level_count(shared_.get()));
    for (Index number = 0; number < std::ssize(levels_); ++number) {
      auto& [tiling, downsample] = levels_[number];
      auto const value = [&](std::string const& name) { return sound_size(this->number(name).value_or(0)); };
      library_.get_level_dimensions(shared_.get(), number, &tiling.width, &tiling.height);
      downsample = library_.get_level_downsample(shared_.get(), number);
      tiling.tile_width = saturating_cast<Index>(value(fmt::format("openslide.level[{}].tile-width", number)));
      tiling.tile_height = saturating_cast<Index>(value(fmt::format("openslide.level[{}].tile-height", number)));
      tiling.pixel_size = {value("openslide.mpp-x"), value("openslide.mpp-y")};
      if (number > 0) tiling.enlarge_pixels(downsample, downsample);
    }
  }

  OpenSlide::Handle OpenSlide::open() const {
    auto* const opened = library_.open(path_.c_str());
    if (!opened) throw Error("OpenSlide does not recognise it");
    Handle handle(opened, library_.close);
    if (auto const* const error = library_.get_error(opened)) throw Error("OpenSlide cannot open it: {}", error);
    return handle;
  }

  OpenSlide::Handle OpenSlide::shared() const {
    std::scoped_lock const lock(mutex_);
    if (library_.get_error(shared_.get())) shared_ = open();
    return shared_;
  }

  void OpenSlide::with_handle(std::function<void(OpenSlideLibrary::Slide*)> const& work) const {
    auto handle = shared();
    work(handle.get());
    if (!library_.get_error(handle.get())) return;
    // An error spoils a handle for all threads, so only one that no other has shows whether this work caused it.
    handle = open();
    work(handle.get());
    if (auto const* const error = library_.get_error(handle.get())) throw Error("{}", error);
  }

  std::vector<OpenSlide::Associated> OpenSlide::associated_images() const {
    std::vector<Associated> images;
    auto const handle = shared();
    for (auto const* name = library_.get_associated_image_names(handle.get()); *name; ++name) {
      auto& image = images.emplace_back(Associated{*name});
      library_.get_associated_image_dimensions(handle.get(), *name, &image.width, &image.height);
    }
    return images;
  }

  std::string OpenSlide::property(std::string const& name) const {
    auto const handle = shared();
    auto const* const value = library_.get_property_value(handle.get(), name.c_str());
    return value ? value : "";
  }

  std::optional<double> OpenSlide::number(std::string const& property) const {
    return leading_number(this->property(property));
  }

  std::optional<Region> OpenSlide::box(std::string const& prefix) const {
    if (!number(prefix + "width")) return std::nullopt;
    auto const side = [&](char const* name) {
      return saturating_cast<std::int64_t>(number(prefix + name).value_or(0));
    };
    return Region{side("x"), side("y"), side("width"), side("height")};
  }

  Rgb OpenSlide::background() const {
    return rgb_from_hex(property("openslide.background-color")).value_or(Rgb{255, 255, 255});
  }

  std::string OpenSlide::icc_profile() const {
    std::string profile;
    if (!library_.read_icc_profile) return profile;
    with_handle([&](auto* slide) {
      profile.resize(max<std::int64_t>(library_.get_icc_profile_size(slide), 0));
      if (!profile.empty()) library_.read_icc_profile(slide, profile.data());
    });
    return profile;
  }

  void OpenSlide::read(Index level, Region const& region, std::uint32_t* to) const {
    with_handle(
        [&](auto* slide) { library_.read_region(slide, to, region.x, region.y, level, region.width, region.height); });
  }

  void OpenSlide::read(Associated const& image, std::uint32_t* to) const {
    with_handle([&](auto* slide) { library_.read_associated_image(slide, image.name.c_str(), to); });
  }
}  // namespace sluice::slide
