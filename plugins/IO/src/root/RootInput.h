#pragma once

#include <atomic>
#include <mutex>
#include <nlohmann/json.hpp>

#include "plugins/IO/src/arrow/ArrayFile.h"
#include "plugins/IO/src/root/Storage.h"

namespace sluice::io::root {
  /// Sends a request to the one process that serves all inputs, since starting it takes longer than a small file does.
  nlohmann::json ask_reader(nlohmann::json request, arrow::BufferVector* buffers = nullptr);

  /// How a request names a table.
  nlohmann::json place_of(std::string const& path, std::string const& tree);

  /// What TTrees and RNTuples share: uproot describes them, locates their sources and reads their odd fields.
  class RootInput : public ArrayFile {
   public:
    /// `summary` is the answer to the request that opened `place`.
    RootInput(std::string const& path, nlohmann::json place, nlohmann::json const& summary);

    arrow::ArrayVector read(std::size_t chunk, std::span<int const> fields) const final;

   protected:
    /// Decodes one field after the other of a range of entries, and keeps what they share.
    using Decoder = std::function<std::shared_ptr<arrow::ArrayData>(int field)>;
    virtual Decoder decoder(std::int64_t begin, std::int64_t end) const = 0;

    /// Declares that the decoder reads this field, and needs this source for it.
    void add_source(int field, int number);

    /// One that was declared for the field that is being decoded.
    Source const& source(int number) const { return located_.at(number).source; }

    Storage const storage;

   private:
    struct Located {
      std::atomic<bool> is_known = false;
      Source source;
    };

    void locate(std::span<int const> fields) const;
    arrow::ArrayVector read_by_uproot(std::size_t chunk, std::vector<int> const& fields) const;

    nlohmann::json place_;
    std::vector<std::vector<int>> sources_;  ///< Of each field.
    std::vector<std::string> counters_;
    mutable std::map<int, Located> located_;  ///< Its keys are fixed once the file is open.
    mutable std::mutex locating_;
  };

  std::unique_ptr<ArrayFile> open_tree(std::string const& path, nlohmann::json place, nlohmann::json const& summary);
  std::unique_ptr<ArrayFile> open_ntuple(std::string const& path, nlohmann::json place, nlohmann::json const& summary);
}  // namespace sluice::io::root
