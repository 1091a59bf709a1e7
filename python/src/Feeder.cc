#include "python/src/Feeder.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>

namespace sluice::python {
  namespace {
    /// Also the most for one event. A larger one gains nothing from being gathered.
    constexpr std::size_t block_bytes = std::size_t{1} << 20;

    /// False if there is something else than a number under that key.
    bool read_number(nb::handle dict, nb::handle key, std::optional<std::uint64_t>& number) {
      nb::handle const value = PyDict_GetItem(dict.ptr(), key.ptr());
      return !value || (!is_ndarray(value) && PyIndex_Check(value.ptr()) && nb::try_cast(value, number.emplace()));
    }
  }  // namespace

  void Feeder::feed(std::vector<Product> products, std::optional<std::uint64_t> number,
                    std::optional<std::uint64_t> run) {
    FedEvent event{.number = number, .run = run};
    // The first comes before the job knows what it reads.
    if (fed_ > 0 && gather_product(products.front(), event)) return pass_on(std::move(event));
    for (auto& product : products) {
      for (auto& [name, cells] : product) {
        event.bytes += cells.layout.size() * cells.type->bytes;
        if (!may_change_) continue;
        GilRelease const unlocked;
        cells = cells.copy(*cells.type);
      }
    }
    event.products = std::move(products);
    pass_on(std::move(event));
  }

  bool Feeder::feed_from(nb::handle iterator, nb::handle read) {
    using Clock = std::chrono::steady_clock;
    // Results wait meanwhile, and so does Ctrl-C.
    auto const until = Clock::now() + std::chrono::milliseconds(1);
    while (channel_->has_room() && Clock::now() < until) {
      auto const item = nb::steal(call_python([&] { return PyIter_Next(iterator.ptr()); }));
      if (PyErr_Occurred()) throw nb::python_error();
      if (!item.is_valid()) return false;
      if (FedEvent event; gather_dict(item, event)) {
        pass_on(std::move(event));
        continue;
      }
      using Number = std::optional<std::uint64_t>;
      auto [products, number, run] =
          nb::cast<std::tuple<std::vector<Product>, Number, Number>>(call_python([&] { return read(item); }));
      feed(std::move(products), number, run);
    }
    return true;
  }

  bool Feeder::gather_dict(nb::handle item, FedEvent& event) {
    auto const& given = source_->given();
    if (given.empty() || !PyDict_CheckExact(item.ptr())) return false;
    while (keys_.size() < given.size()) keys_.emplace_back(given[keys_.size()].name.c_str());
    for (auto const& name : source_->defaulted()) {
      if (PyDict_GetItemString(item.ptr(), name.c_str())) return false;
    }
    columns_.clear();
    for (std::size_t place = 0; place < given.size(); ++place) {
      nb::handle const value = PyDict_GetItem(item.ptr(), keys_[place].ptr());
      if (!value || !is_ndarray(value)) return false;
      Py_buffer view;
      if (PyObject_GetBuffer(value.ptr(), &view, PyBUF_RECORDS_RO) != 0) return PyErr_Clear(), false;
      bool const fits = view.ndim == 1 && std::strcmp(view.format, DType::of(given[place].type).buffer_format) == 0;
      if (fits) columns_.push_back({static_cast<std::byte const*>(view.buf), view.shape[0], view.strides[0]});
      PyBuffer_Release(&view);  // The dict holds the array, and no Python code runs until it is copied.
      if (!fits) return false;
    }
    return gather(event) && read_number(item, event_key_, event.number) && read_number(item, run_key_, event.run);
  }

  bool Feeder::gather_product(Product const& product, FedEvent& event) {
    for (auto const& name : source_->defaulted()) {
      if (std::ranges::count(product, name, &Product::value_type::first) > 0) return false;
    }
    columns_.clear();
    for (auto const& column : source_->given()) {
      // Mostly they come in the order of the first event's.
      auto found = product.begin() + std::min(std::ssize(columns_), std::ssize(product));
      if (found == product.end() || found->first != column.name)
        found = std::ranges::find(product, column.name, &Product::value_type::first);
      if (found == product.end()) return false;
      auto const& cells = found->second;
      if (!cells.device().capabilities().is_host || cells.type->column != column.type || cells.layout.rank() != 1)
        return false;
      columns_.push_back({cells.data(), cells.layout.size(), cells.layout.strides[0] * cells.type->bytes});
    }
    return !columns_.empty() && gather(event);
  }

  bool Feeder::gather(FedEvent& event) {
    auto const rows = columns_.front().rows;
    std::size_t bytes = 0;
    for (auto const& column : source_->gathered()) bytes += PythonSource::padded(rows * column.type->bytes);
    if (bytes > block_bytes || rows > max_index ||
        std::ranges::count(columns_, rows, &Strided::rows) != std::ssize(columns_))
      return false;
    event.gathered = take(bytes);
    event.rows = static_cast<Index>(rows);
    event.bytes = bytes;
    auto* to = event.gathered.get();
    for (auto const& [place, type] : source_->gathered()) {
      auto const& from = columns_[place];
      visit_type(source_->given()[place].type, [&]<class T>(std::type_identity<T>) {
        if (from.stride_bytes == sizeof(T)) return static_cast<void>(std::copy_n(from.cells, rows * sizeof(T), to));
        for (std::int64_t row = 0; row < rows; ++row)
          std::memcpy(to + row * sizeof(T), from.cells + row * from.stride_bytes, sizeof(T));
      });
      to += PythonSource::padded(rows * type->bytes);
    }
    return true;
  }

  std::shared_ptr<std::byte> Feeder::take(std::size_t bytes) {
    if (blocks_.empty() || used_bytes_ + bytes > block_bytes) {
      // Events end in order, so the oldest block is the first to be free.
      if (!blocks_.empty() && blocks_.front().use_count() == 1) {
        std::atomic_thread_fence(std::memory_order_acquire);
        blocks_.push_back(std::move(blocks_.front()));
        blocks_.pop_front();
      } else {
        blocks_.push_back(std::make_shared_for_overwrite<std::byte[]>(block_bytes));
      }
      used_bytes_ = 0;
    }
    return {blocks_.back(), blocks_.back().get() + std::exchange(used_bytes_, used_bytes_ + bytes)};
  }

  void Feeder::pass_on(FedEvent event) {
    channel_->feed(std::move(event));
    ++fed_;
  }
}  // namespace sluice::python
