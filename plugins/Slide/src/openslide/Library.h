#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace sluice::slide {
  /// The functions of OpenSlide 3.4 or later, which is loaded when the first slide is opened.
  ///
  /// They are declared here because its makers' wheel has no header, and so that one build serves with any version.
  struct OpenSlideLibrary {
    struct Slide;

    /// Null if it is not installed. Throws `ConfigError` if `SLUICE_OPENSLIDE` names one that cannot be loaded.
    static OpenSlideLibrary const* find();

    char const* (*get_version)();
    char const* (*detect_vendor)(char const* file);
    Slide* (*open)(char const* file);
    void (*close)(Slide*);
    char const* (*get_error)(Slide*);
    char const* (*get_property_value)(Slide*, char const* name);
    std::int32_t (*get_level_count)(Slide*);
    void (*get_level_dimensions)(Slide*, std::int32_t level, std::int64_t* width, std::int64_t* height);
    double (*get_level_downsample)(Slide*, std::int32_t level);
    void (*read_region)(Slide*, std::uint32_t* to, std::int64_t x, std::int64_t y, std::int32_t level,
                        std::int64_t width, std::int64_t height);
    char const* const* (*get_associated_image_names)(Slide*);
    void (*get_associated_image_dimensions)(Slide*, char const* name, std::int64_t* width, std::int64_t* height);
    void (*read_associated_image)(Slide*, char const* name, std::uint32_t* to);

    // Null before version 4.
    std::int64_t (*get_icc_profile_size)(Slide*);
    void (*read_icc_profile)(Slide*, void* to);
  };
}  // namespace sluice::slide
