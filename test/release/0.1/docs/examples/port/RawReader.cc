#include <cstring>

#include "HeterogeneousCore/Framework/interface/RecordSource.h"
#include "Products.h"

namespace {
  /// Little-endian. The words follow it.
  struct Header {
    std::uint32_t length;  ///< Of the whole record, in bytes.
    std::uint32_t run;
    std::uint64_t event;
  };

  struct RawReader : sluice::RecordSource {
    HostOutput<RawWord[]> words{this, "words"};

    std::optional<std::size_t> cut(std::span<std::byte const> bytes) override {
      std::uint32_t length = 0;
      if (bytes.size() < sizeof length) return std::nullopt;
      std::memcpy(&length, bytes.data(), sizeof length);
      if (length < sizeof(Header) || length % sizeof(RawWord) != 0)
        throw sluice::Error("{} is no record's length", length);
      return length;
    }

    void unpack(std::span<std::byte const> record, sluice::SourceContext& ctx) const override {
      Header header{};
      std::memcpy(&header, record.data(), sizeof header);
      ctx.set_run(header.run);
      ctx.set_number(header.event);
      auto payload = record.subspan(sizeof header);
      auto out = ctx.make(words, static_cast<sluice::Index>(payload.size() / sizeof(RawWord)));
      if (!payload.empty()) std::memcpy(out.data(), payload.data(), payload.size());
    }
  };
}  // namespace

SLUICE_MODULE(RawReader, "Reads the detector's length-prefixed records");
