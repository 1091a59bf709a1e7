#include "plugins/Slide/src/device/TileLoader.h"

#include <algorithm>
#include <set>

#include "HeterogeneousCore/Utilities/interface/Tasks.h"
#include "plugins/Slide/src/device/CopyBox.h"

namespace sluice::slide {
  namespace {
    using Word = std::uint64_t;

    template <class Pieces, class Keeps>
    auto list_of(Pieces& pieces, Keeps keeps) {
      std::vector<typename Pieces::value_type*> list;
      for (auto& entry : pieces) {
        if (keeps(entry.second)) list.push_back(&entry);
      }
      return list;
    }
  }  // namespace

  std::string TileLoader::obstacle(TileCutter const& cutter) {
    // Each batch loads all of the pieces that it touches.
    auto const& pieces = cutter.image().form().pieces;
    auto const tiles = cutter.form_of(0).place.tiling;
    if ((pieces.tile_width > 2 * tiles.tile_width && tiles.columns() > 1) ||
        (pieces.tile_height > 2 * tiles.tile_height && tiles.rows() > 1)) {
      return "the file's tiles are more than twice as large as tile_size";
    }
    return {};
  }

  TileLoader::TileLoader(TileCutter const& cutter, Backend backend) : cutter_(cutter), image_(cutter.image()) {
    if (image_.coding() == Coding::raw) {
      raw_file_.emplace(backend, image_.defining_file());
    } else {
      decoder_.emplace(backend);
    }
  }

  std::size_t TileLoader::wanted_batch_bytes() const {
    // nvJPEG leaves the Huffman decoding of up to 50 images to the host.
    constexpr std::size_t pieces = 128;
    return decoder_ ? std::min(pieces * image_.form().piece_bytes(), std::size_t{64} << 20) : 0;
  }

  Index TileLoader::tiles_within(std::uint64_t first, Index count, std::size_t bytes) const {
    std::set<PieceId> pieces;
    for (Index tile = 0; tile < count; ++tile) {
      for (auto const& part : cutter_.parts_of(cutter_.form_of(first + tile))) pieces.insert(part.piece);
      if (tile > 0 && pieces.size() * image_.form().piece_bytes() > bytes) return tile;
    }
    return count;
  }

  void TileLoader::load(BatchContext& batch, HostOutput<Tile> const& output) const {
    Pieces pieces;
    batch.each([&](ScopedContext& ctx) {
      for (auto const& part : cutter_.parts_of(cutter_.form_of(ctx.event().number))) pieces[part.piece];
    });
    auto const words = divide_up(pieces.size() * image_.form().piece_bytes(), sizeof(Word));
    auto* const memory = reinterpret_cast<std::byte*>(
        batch.scratch<Word>(checked_size(static_cast<std::int64_t>(words))).device_pointer());
    if (raw_file_) read_raw(batch, *raw_file_, pieces, memory);
    if (decoder_) decode_jpeg(batch, *decoder_, pieces, memory);
    decode_rest(batch, pieces);
    batch.each([&](ScopedContext& ctx) { assemble(ctx, output, pieces); });
  }

  void TileLoader::read_raw(BatchContext& batch, DeviceFile const& file, Pieces& pieces, std::byte* memory) const {
    auto const bytes = static_cast<Index>(image_.form().piece_bytes());
    // In the order of the file, so that neighbours there join.
    std::multimap<std::optional<std::uint64_t>, Piece*> by_offset;
    for (auto& [id, piece] : pieces) by_offset.emplace(image_.raw_offset(id), &piece);
    std::vector<FileRange> ranges;
    for (auto const& [offset, piece] : by_offset) {
      *piece = {std::exchange(memory, memory + bytes), offset.has_value(), image_.form().is_interleaved};
      if (offset) ranges.push_back({*offset, DeviceSpan(piece->memory, bytes)});
    }
    try {
      file.read(batch, ranges);
    } catch (OutOfMemory const&) {
      throw;
    } catch (DeviceError const&) {
      throw;
    } catch (Error const&) {
      for (auto& [id, piece] : pieces) piece.is_there = false;
    }
  }

  void TileLoader::decode_jpeg(BatchContext& batch, NvJpeg const& decoder, Pieces& pieces, std::byte* memory) const {
    auto const all = list_of(pieces, [](Piece const&) { return true; });
    std::vector<NvJpeg::Image> images(all.size());
    parallel_for_each(all.size(), [&](std::size_t i) {
      images[i] = {image_.jpeg_stream(all[i]->first), memory + i * image_.form().piece_bytes()};
    });
    decoder.decode(batch, images, image_.form(), image_.coding() == Coding::ycbcr_jpeg);
    for (std::size_t i = 0; i < all.size(); ++i) all[i]->second = {images[i].planes, images[i].is_decoded};
  }

  void TileLoader::decode_rest(BatchContext& batch, Pieces& pieces) const {
    auto const rest = list_of(pieces, [](Piece const& piece) { return !piece.is_there; });
    if (rest.size() < pieces.size()) has_loaded_any_ = true;
    if (!rest.empty()) has_left_any_ = true;
    auto const bytes = static_cast<Index>(image_.form().piece_bytes());
    std::vector<PinnedSpan<std::byte>> decoded(rest.size());
    std::ranges::generate(decoded, [&] { return batch.pinned<std::byte>(bytes); });
    parallel_for_each(rest.size(), [&](std::size_t i) {
      try {
        image_.decode(rest[i]->first, {decoded[i].data(), static_cast<std::size_t>(bytes)});
      } catch (Error const& error) {
        rest[i]->second.failure = error.what();
      }
    });
    for (std::size_t i = 0; i < rest.size(); ++i) {
      auto& piece = rest[i]->second;
      piece.is_interleaved = image_.form().is_interleaved;
      if (piece.failure.empty()) batch.copy(DeviceSpan(piece.memory, bytes), decoded[i]);
    }
  }

  void TileLoader::assemble(ScopedContext& ctx, HostOutput<Tile> const& output, Pieces const& pieces) const {
    auto const form = cutter_.form_of(ctx.event().number);
    auto const parts = cutter_.parts_of(form);
    for (auto const& part : parts) {
      if (auto const& failure = pieces.at(part.piece).failure; !failure.empty()) throw Error("{}", failure);
    }

    auto const words = ctx.allocate<Word>(output, words_of(form));
    ctx.make_on_device(output, form, words.device_pointer());
    if (!form.place.lies_in_image() || form.bytes() % sizeof(Word) != 0) ctx.fill(words, 0);
    auto const cell = size_of(form.type);
    auto const to = strides_of(form);
    for (auto const& part : parts) {
      auto const& piece = pieces.at(part.piece);
      auto const from = image_.form().strides(piece.is_interleaved);
      copy_box(ctx, reinterpret_cast<std::byte*>(words.device_pointer()) + cell * part.place_in_tile(to), to,
               piece.memory + cell * part.place_in_piece(from), from, part.channels, part.size, cell);
    }
  }

  Route TileLoader::route() const {
    Route route{"decode", "nvjpeg"};
    if (raw_file_) route = {"read", std::string(name_of(raw_file_->traffic().route)), raw_file_->traffic().reason};
    if (!has_loaded_any_) route = {route.step};
    if (has_left_any_) {
      route.reason += fmt::format("{}{} of the file's tiles are empty or unusual, and were left to the host",
                                  route.reason.empty() ? "" : "; ", has_loaded_any_ ? "some" : "all");
    }
    return route;
  }
}  // namespace sluice::slide
