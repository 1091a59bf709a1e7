#pragma once

#include "python/src/Objects.h"
#include "python/src/PythonSource.h"

namespace sluice::python {
  /// Takes events from a Python iterator to a job. It needs the GIL.
  ///
  /// Small tables on the host are gathered: the columns that modules read are copied, so that no worker ever touches a
  /// Python object for them.
  class Feeder {
   public:
    /// If their arrays `may_change` once the iterator goes on, all events are copied.
    Feeder(std::shared_ptr<Channel> channel, std::shared_ptr<PythonSource const> source, bool may_change)
        : channel_(std::move(channel)), source_(std::move(source)), may_change_(may_change) {}

    void feed(std::vector<Product> products, std::optional<std::uint64_t> number, std::optional<std::uint64_t> run);

    /// Goes on while the job has room, up to a limit. `read` turns any event but a dict of NumPy arrays into the
    /// arguments of `feed`. Returns false at the iterator's end.
    bool feed_from(nb::handle iterator, nb::handle read);

    std::uint64_t fed() const { return fed_; }

   private:
    struct Strided {
      std::byte const* cells;
      std::int64_t rows;
      std::int64_t stride_bytes;
    };

    bool gather_dict(nb::handle item, FedEvent& event);
    bool gather_product(Product const& product, FedEvent& event);
    /// From `columns_`, which has each of the source's given ones.
    bool gather(FedEvent& event);
    std::shared_ptr<std::byte> take(std::size_t bytes);
    void pass_on(FedEvent event);

    std::shared_ptr<Channel> channel_;
    std::shared_ptr<PythonSource const> source_;
    bool may_change_;
    std::uint64_t fed_ = 0;
    std::vector<nb::str> keys_;
    nb::str event_key_{"event"};
    nb::str run_key_{"run"};
    std::vector<Strided> columns_;
    std::deque<std::shared_ptr<std::byte[]>> blocks_;  ///< The last is being filled.
    std::size_t used_bytes_ = 0;
  };
}  // namespace sluice::python
