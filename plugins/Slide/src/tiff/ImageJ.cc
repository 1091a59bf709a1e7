#include "plugins/Slide/src/tiff/ImageJ.h"

#include <algorithm>
#include <bit>
#include <boost/locale/encoding_utf.hpp>
#include <cmath>
#include <map>

#include "HeterogeneousCore/Utilities/interface/Text.h"
#include "plugins/Slide/src/Colours.h"
#include "plugins/Slide/src/Units.h"

namespace sluice::slide {
  namespace {
    constexpr std::uint16_t record_sizes_tag = 50838;
    constexpr std::uint16_t records_tag = 50839;

    /// The lines of the form key=value.
    struct Fields {
      std::string_view text(std::string const& key, std::string_view otherwise = "") const {
        auto const at = description.find('\n' + key + '=');
        if (at == std::string_view::npos) return otherwise;
        auto const rest = description.substr(at + key.size() + 2);
        return trimmed(rest.substr(0, rest.find('\n')));
      }
      std::optional<double> number(std::string const& key) const { return leading_number(text(key)); }
      std::int64_t count(std::string const& key) const {
        return max(saturating_cast<Index>(number(key).value_or(1)), 1);
      }

      std::string_view description;
    };

    /// By their type, like "luts". The first record lists the types, and how many records each has.
    std::map<std::string, std::vector<std::string>> records_of(TiffHandle const& handle) {
      auto const sizes = handle.bytes_of(record_sizes_tag);
      auto const bytes = handle.bytes_of(records_tag);
      std::vector<std::string> records;
      for (std::size_t at = 0, start = 0; at < sizes.size() && start <= bytes.size(); at += 4) {
        auto const size = handle.number_in(sizes.substr(at, 4));
        records.push_back(bytes.substr(std::exchange(start, start + size), size));
      }
      std::map<std::string, std::vector<std::string>> by_type;
      for (std::size_t at = 4, next = 1; !records.empty() && at + 8 <= records[0].size(); at += 8) {
        auto type = records[0].substr(at, 4);
        if (records[0].starts_with("JIJI")) std::ranges::reverse(type);
        for (auto left = handle.number_in(records[0].substr(at + 4, 4)); left > 0 && next < records.size(); --left) {
          by_type[type].push_back(std::move(records[next++]));
        }
      }
      return by_type;
    }

    /// Its first line, from UTF-16.
    std::string label_in(TiffHandle const& handle, std::string_view record) {
      std::u16string units;
      for (std::size_t at = 0; at + 1 < record.size(); at += 2)
        units += static_cast<char16_t>(handle.number_in(record.substr(at, 2)));
      return boost::locale::conv::utf_to_utf<char>(units.substr(0, units.find(u'\n')));
    }

    void describe_channels(TiffSeries& series, Fields const& fields, TiffHandle const& handle, std::int64_t count) {
      auto records = records_of(handle);
      series.channels.resize(count);
      // The labels of a plain stack are those of its planes.
      bool const labels_channels = count > 1 || series.planes * series.times == 1;
      for (std::size_t number = 0; number < series.channels.size(); ++number) {
        auto& channel = series.channels[number];
        if (auto const& labels = records["labl"]; labels_channels && number < labels.size())
          channel.name = label_in(handle, labels[number]);
        if (auto const& tables = records["luts"]; number < tables.size() && tables[number].size() == 768) {
          auto const entry = [&](std::size_t value) {
            auto const part = [&](std::size_t start) {
              return static_cast<std::uint8_t>(tables[number][start + value]);
            };
            return Rgb{part(0), part(256), part(512)};
          };
          set_colour_from_ramp(channel, entry(0), entry(255));
        }
        auto const least = fields.number("min");
        auto const largest = fields.number("max");
        if (auto const& ranges = records["rang"]; !ranges.empty() && 16 * number + 16 <= ranges[0].size()) {
          auto const end = [&](std::size_t at) {
            return std::bit_cast<double>(handle.number_in(ranges[0].substr(16 * number + at, 8)));
          };
          channel.window = {end(0), end(8)};
        } else if (count == 1 && least && largest) {
          channel.window = {*least, *largest};
        }
      }
    }

    void describe_units(TiffSeries& series, Fields const& fields, TiffHandle const& handle) {
      auto const unit = fields.text("unit");
      auto const size = [&](std::uint32_t tag, std::string_view its_unit) {
        return sound_size(in_micrometres(1.0 / handle.tag<float>(tag).value_or(1), its_unit));
      };
      series.pixel_size = {
          size(TIFFTAG_XRESOLUTION, unit), size(TIFFTAG_YRESOLUTION, fields.text("yunit", unit)),
          sound_size(in_micrometres(std::abs(fields.number("spacing").value_or(0)), fields.text("zunit", unit)))};
      series.frame_seconds = sound_size(in_seconds(fields.number("finterval").value_or(0), fields.text("tunit", "s")));
    }
  }  // namespace

  void describe_imagej(TiffSeries& series) {
    auto const first = series.first();
    Fields const fields{*first.description};
    if (series.levels.front().size() == 1 && fields.count("images") > 1) {
      // Some programs count the samples of one page as images.
      bool const counts_samples = fields.count("images") == first.samples && fields.count("channels") == first.samples;
      if (!counts_samples) series.levels = {planes_behind(first, fields.count("images"))};
    }
    auto const pages = std::ssize(series.levels.front());
    auto const frames = fields.count("frames");
    auto channels = fields.count("channels");
    if (channels == first.samples && pages == frames * fields.count("slices")) channels = 1;
    auto const slices = pages / channels / frames;
    if (slices * channels * frames != pages || slices < fields.count("slices") ||
        (pages < fields.count("images") && first.samples == 1)) {
      throw Error("its ImageJ description does not fit its {} pages", pages);
    }
    auto order = lower_case(fields.text("order"));
    if (!std::ranges::is_permutation(order, std::string_view("czt"))) order = "czt";
    std::vector<TiffSeries::Axis> axes;
    for (char const axis : order) {
      axes.push_back(axis == 'c'   ? TiffSeries::Axis{'C', channels}
                     : axis == 't' ? TiffSeries::Axis{'T', frames}
                                   : TiffSeries::Axis{'Z', slices});
    }
    series.set_axes(axes);
    series.has_lookup_table = true;
    TiffHandle const handle(first.file->path);
    describe_units(series, fields, handle);
    describe_channels(series, fields, handle, channels);
  }
}  // namespace sluice::slide
