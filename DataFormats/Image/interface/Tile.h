#pragma once

#include <cstring>
#include <memory>

#include "DataFormats/Array/interface/DeviceArray.h"
#include "DataFormats/Image/interface/ImageTraits.h"
#include "DataFormats/Image/interface/Tiling.h"
#include "HeterogeneousCore/Framework/interface/ScopedContext.h"

namespace sluice {
  /// How a tile lies in memory. Its axes are always channel, y and x.
  enum class PixelOrder { planar, interleaved };

  /// A tile without its pixels.
  struct TileForm {
    ArrayLayout<> layout() const {
      auto const [width, height] = place.size();
      return order == PixelOrder::planar ? ArrayLayout<>::contiguous({channels, height, width})
                                         : ArrayLayout<>::contiguous({height, width, channels}).transpose({2, 0, 1});
    }

    std::size_t bytes() const { return size_of(type) * channels * place.size().x * place.size().y; }

    /// Null if there are none, or if the type or the number of channels has changed since they were set.
    ImageTraits const* traits() const {
      bool const fits =
          described.traits && described.type == type && std::ssize(described.traits->channels) == channels;
      return fits ? described.traits : nullptr;
    }

    /// They must last until the job ends, as a member of the module does.
    void set_traits(ImageTraits const* traits) { described = {traits, type}; }

    TilePlace place;
    ColumnType type = ColumnType::uint8;
    Index channels = 1;
    PixelOrder order = PixelOrder::planar;
    struct Described {
      ImageTraits const* traits;
      ColumnType type;
    } described = {};
  };

  /// Pixels are held in words, which are aligned for each type.
  inline Index words_of(TileForm const& form) {
    return checked_size(static_cast<std::int64_t>(divide_up(form.bytes(), sizeof(std::uint64_t))));
  }

  namespace detail {

    template <class T>
    T* pixels_as(TileForm const& form, std::uint64_t* words) {
      if (column_type_of<T> == form.type) return reinterpret_cast<T*>(words);
      throw Error("the tile's pixels are {}, not {}", name_of(form.type), name_of(column_type_of<T>));
    }
  }  // namespace detail

  struct DeviceTile : TileForm {
    DeviceTile(TileForm const& form, std::uint64_t* pixel_words) : TileForm(form), words(pixel_words) {}

    /// Throws unless `T` is the tile's type.
    template <class T>
    DeviceArray<T> array() const {
      return DeviceArray<T>(detail::pixels_as<T>(*this, words), layout());
    }

    std::uint64_t* words;
  };

  /// A piece of an image as a product, whose type of pixel is known at run time. On the device it is a `DeviceTile`.
  class Tile : public TileForm {
   public:
    Tile() = default;

    /// Its pixels are uninitialised.
    explicit Tile(TileForm const& form)
        : TileForm(form), words_(std::make_unique_for_overwrite<std::uint64_t[]>(words_of(form))) {
      if (bytes() > 0) words_[words_of(form) - 1] = 0;
    }

    std::byte* data() { return reinterpret_cast<std::byte*>(words_.get()); }
    std::byte const* data() const { return reinterpret_cast<std::byte const*>(words_.get()); }

    /// Throws unless `T` is the tile's type.
    template <class T>
    ArrayView<T const> view() const {
      return {detail::pixels_as<T>(*this, words_.get()), layout()};
    }

    friend DeviceTile to_device(ToDevice& transfer, Tile const& from) {
      return {from, transfer.copy(std::span(from.words_.get(), words_of(from))).device_pointer()};
    }

    friend void to_host(ToHost& transfer, DeviceTile const& from, Tile& to) {
      to = Tile(static_cast<TileForm const&>(from));
      transfer.read(DeviceSpan<std::uint64_t const>(from.words, words_of(from)),
                    [&to](View<std::uint64_t const> words) { std::memcpy(to.data(), words.data(), to.bytes()); });
    }

   private:
    std::unique_ptr<std::uint64_t[]> words_;
  };

  /// Makes an output whose pixels are uninitialised.
  inline DeviceTile make_tile(ScopedContext& ctx, Output<Tile> const& output, TileForm const& form) {
    return *ctx.make(output, form, ctx.allocate<std::uint64_t>(output, words_of(form)).device_pointer());
  }

  /// Calls `f(std::type_identity<T>{})` for the type of a tile's pixels, which is any number but `bool`.
  template <class F>
  void visit_pixel_type(ColumnType type, F f) {
    visit_type(type, [&]<class T>(std::type_identity<T> pixel) {
      if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
        f(pixel);
      } else {
        throw Error("a pixel cannot be {}", name_of(type));
      }
    });
  }
}  // namespace sluice
