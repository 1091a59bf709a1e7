#include "plugins/Slide/src/zarr/ZarrArray.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/Slide/src/ReadAt.h"

namespace sluice::slide {
  namespace {
    void read(int file, std::uint64_t offset, std::span<std::byte> to) {
      if (!read_at(file, offset, to)) throw Error("cannot read it: {}", read_failure());
    }
  }  // namespace

  ZarrArray::ZarrArray(ZarrLayout layout, ImageTraits traits) : layout_(std::move(layout)) {
    form_ = layout_.stored;
    traits_ = std::move(traits);
    traits_.channels.resize(form_.channels);
    std::int64_t cells = 1;
    std::string long_axes;
    for (auto letter = layout_.order.rbegin(); letter != layout_.order.rend(); ++letter) {
      auto const axis = all_axes.find(*letter);
      auto const side = layout_.chunk_shape().at(axis);
      strides_.at(axis) = std::exchange(cells, cells * side);
      if (side > 1 || *letter == 'x' || *letter == 'y') long_axes.insert(0, 1, *letter);
    }
    chunk_bytes_ = cells * size_of(form_.type);
    form_.is_interleaved = long_axes == "yxc";
    is_chunk_a_piece_ = form_.is_interleaved || long_axes == "cyx" || long_axes == "yx";
  }

  template <class Work>
  auto ZarrArray::at_chunk(PieceId const& piece, Work work) const {
    auto const place = layout_.place_of(piece);
    try {
      return work(find(place));
    } catch (Error const& error) {
      throw Error("{}: the chunk at x = {}, y = {}: {}", place.file.string(), piece.column * form_.pieces.tile_width,
                  piece.row * form_.pieces.tile_height, error.what());
    }
  }

  std::optional<ZarrArray::Stored> ZarrArray::find(ZarrLayout::Place const& place) const {
    // Opening a pipe would otherwise wait for its writer.
    FileDescriptor file(::open(place.file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file.is_open() && errno == ENOENT) return std::nullopt;
    struct stat status{};
    if (!file.is_open() || ::fstat(file.number(), &status) != 0) throw Error("cannot read it: {}", system_failure());
    std::uint64_t const file_bytes = status.st_size;
    if (!layout_.sharding) return Stored{std::move(file), 0, file_bytes};

    auto const& sharding = *layout_.sharding;
    if (file_bytes < sharding.index_bytes()) throw Error("its shard is cut short");
    auto const index = sharding.is_index_first ? 0 : file_bytes - sharding.index_bytes();
    if (sharding.has_checksum) check_index_once(place.file, file.number(), index, sharding.index_bytes());
    Sharding::Entry entry{};
    read(file.number(), index + place.slot * sizeof entry, std::as_writable_bytes(std::span(entry)));
    if (entry == Sharding::missing) return std::nullopt;
    auto const [offset, bytes] = entry;
    if (offset > file_bytes || bytes > file_bytes - offset) throw Error("it lies past the end of its shard");
    return Stored{std::move(file), offset, bytes};
  }

  void ZarrArray::check_index_once(std::filesystem::path const& shard, int file, std::uint64_t offset,
                                   std::uint64_t bytes) const {
    if (std::scoped_lock const lock(mutex_); sound_shards_.contains(shard)) return;
    std::vector<std::uint32_t> index(bytes / checksum_bytes);
    read(file, offset, std::as_writable_bytes(std::span(index)));
    if (index.back() != checksum_of(std::as_bytes(std::span(index).first(index.size() - 1))))
      throw Error("the index of its shard is damaged: the checksum is wrong");
    std::scoped_lock const lock(mutex_);
    sound_shards_.insert(shard);
  }

  void ZarrArray::decode_chunk(Stored const& stored, std::span<std::byte> to) const {
    if (stored.bytes > to.size() + to.size() / 2 + (1U << 16U)) throw Error("it is far larger than a chunk");
    auto const tail = layout_.has_checksum ? checksum_bytes : 0;
    if (stored.bytes < tail) throw Error("it is cut short");
    auto const coded = stored.bytes - tail;
    std::vector<std::byte> header(layout_.codec == Codec::blosc ? min(blosc_header_bytes, coded) : 0);
    read(stored.file.number(), stored.offset, header);
    // Cells that are not compressed go straight to their place.
    bool const is_plain =
        coded == header.size() + to.size() && (layout_.codec == Codec::none || is_plain_blosc(header));
    auto const room = std::make_unique_for_overwrite<std::byte[]>(is_plain ? 0 : coded);
    auto const body = is_plain ? to : std::span(room.get(), coded);
    read(stored.file.number(), stored.offset + coded - body.size(), body);
    std::uint32_t checksum = 0;
    read(stored.file.number(), stored.offset + coded, std::as_writable_bytes(std::span(&checksum, 1)).first(tail));
    if (layout_.has_checksum && checksum != checksum_of(body, is_plain ? checksum_of(header) : 0)) {
      throw Error("it is damaged: the checksum is wrong");
    }
    if (!is_plain) decompress(layout_.codec, body, to);
    auto const cell = size_of(form_.type);
    for (std::size_t at = 0; layout_.is_big_endian && at < to.size(); at += cell)
      std::ranges::reverse(to.subspan(at, cell));
  }

  bool ZarrArray::has(PieceId const& piece) const {
    return at_chunk(piece, [](std::optional<Stored> const& stored) { return stored.has_value(); });
  }

  void ZarrArray::decode(PieceId const& piece, std::span<std::byte> to) const {
    at_chunk(piece, [&](std::optional<Stored> const& stored) {
      auto const cell = size_of(form_.type);
      if (!stored) return repeat_into(to, std::span(layout_.fill).first(cell));
      if (is_chunk_a_piece_) return decode_chunk(*stored, to);
      auto const chunk = std::make_unique_for_overwrite<std::byte[]>(chunk_bytes_);
      decode_chunk(*stored, {chunk.get(), chunk_bytes_});
      auto const [time, channel, plane, y, x] = strides_;
      auto const first = piece.time % layout_.chunk_times * time + piece.plane % layout_.chunk_planes * plane;
      copy_pixels(to.data(), form_.strides(false), chunk.get() + cell * first, {channel, y, x}, form_.piece_channels,
                  {form_.pieces.tile_width, form_.pieces.tile_height}, cell);
    });
  }
}  // namespace sluice::slide
