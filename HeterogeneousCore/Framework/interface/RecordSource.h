#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Source.h"

namespace sluice {
  /// A source for a format of your own: it streams files, FIFOs or standard input, and each record is one event.
  class SLUICE_API RecordSource : public Source {
   public:
    RecordSource();
    ~RecordSource() override;

    /// The length of the record that `bytes` start with, which may be more than has arrived; or nothing, to be asked
    /// again with more bytes. Runs on one thread at a time, in the order of the input. Throw to refuse the input.
    virtual std::optional<std::size_t> cut(std::span<std::byte const> bytes) = 0;

    /// Like `cut`, for the header that is skipped at the start of each file.
    virtual std::optional<std::size_t> cut_header(std::span<std::byte const> /*bytes*/) { return 0; }

    /// Makes the outputs from one whole record, which has no particular alignment. Runs on many threads at once, while
    /// `cut` goes on, and perhaps more than once for a record.
    virtual void unpack(std::span<std::byte const> record, SourceContext& ctx) const = 0;

    /// A source that overrides this calls it too.
    void prepare() override;

    /// A shard has the records that start in its share of the bytes. It cuts those before them, to count them.
    bool keep_to(Shard shard) override;

    std::unique_ptr<Claim> claim(ClaimLimits limits) final;
    std::optional<double> progress() const final;

   private:
    class Reading;

    Parameter<std::vector<std::filesystem::path>> files_{this, "files", {}, "Files or FIFOs; '-' is standard input"};
    Parameter<std::int64_t> max_record_bytes_{this, "max_record_bytes", std::int64_t{256} << 20,
                                              "A longer record is refused as damaged"};
    Shard shard_;
    std::unique_ptr<Reading> reading_;
  };
}  // namespace sluice
