#include "python/src/Results.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "python/src/Objects.h"

namespace sluice::python {
  namespace {
    /// Without its `__init__`, which would cost more than all the rest.
    nb::object new_dict_of(nb::handle type) {
      auto made =
          nb::steal(PyDict_Type.tp_new(reinterpret_cast<PyTypeObject*>(type.ptr()), nb::tuple().ptr(), nullptr));
      if (!made.is_valid()) throw nb::python_error();
      return made;
    }

    void set_item(nb::handle dict, nb::handle key, nb::handle value) {
      if (PyDict_SetItem(dict.ptr(), key.ptr(), value.ptr()) != 0) throw nb::python_error();
    }

    /// Makes the objects of one product for the events of a batch.
    class ObjectMaker {
     public:
      ObjectMaker(ResultBatch::Taken const& taken, bool on_host, nb::handle from_product)
          : taken_(&taken),
            whole_(std::get_if<ProductColumns>(&taken)),
            on_host_(on_host),
            from_product_(from_product) {
        if (!whole_ || whole_->columns.empty() || std::ranges::count(whole_->is_scalar, true) > 0 ||
            whole_->columns.front().first.empty())
          return;
        for (auto const& column : whole_->columns) names_.emplace_back(column.first.c_str());
      }

      /// Null if the event lacks it.
      nb::object make(Index event) const {
        if (!whole_) {
          auto const& product = std::get<1>(*taken_)[event];
          return product ? in_python(*product) : nb::object();
        }
        if (!whole_->has(event)) return {};
        if (names_.empty()) return in_python(whole_->of_event(event));
        auto table = new_dict_of(classes().table);
        for (std::size_t column = 0; column < names_.size(); ++column) {
          auto const cells = to_object(whole_->columns[column].second);
          whole_->narrow(*nb::inst_ptr<AnyArray>(cells), event);
          set_item(table, names_[column], cells);
        }
        return table;
      }

     private:
      nb::object in_python(Product const& product) const {
        auto const given = nb::cast(product, nb::rv_policy::copy);
        return call_python([&] { return from_product_(given, on_host_); });
      }

      ResultBatch::Taken const* taken_;
      ProductColumns const* whole_;
      bool on_host_;
      nb::handle from_product_;
      std::vector<nb::str> names_;  ///< Only of a table whose columns all have rows.
    };

    bool has_event(ResultBatch::Taken const& taken, Index event) {
      auto const* const whole = std::get_if<ProductColumns>(&taken);
      return whole ? whole->has(event) : std::get<1>(taken)[event].has_value();
    }

    /// Empty if the product was taken event by event.
    std::vector<Join::Part> parts_of(Results const& results, std::size_t place) {
      std::vector<Join::Part> parts;
      for (auto const& [batch, first, end] : results.pieces) {
        auto const* const columns = std::get_if<ProductColumns>(&batch->products.at(place));
        if (!columns) return {};
        parts.push_back({{batch, columns}, first, end});
      }
      return parts;
    }

    template <class T>
    AnyArray host_array(std::span<T const> values, ColumnType type) {
      auto made = AnyArray::empty({std::ssize(values)}, DType::of(type), Device::host());
      std::ranges::copy(values, reinterpret_cast<T*>(made.data()));
      return made;
    }
  }  // namespace

  nb::list Results::events(std::vector<std::tuple<nb::object, std::size_t, bool>> const& wanted,
                           nb::handle from_product) const {
    auto const number_key = nb::steal(PyUnicode_InternFromString("number"));
    auto const run_key = nb::steal(PyUnicode_InternFromString("run"));
    nb::list all;
    for (auto const& [batch, first, end] : pieces) {
      std::vector<ObjectMaker> makers;
      makers.reserve(wanted.size());
      for (auto const& [name, place, on_host] : wanted)
        makers.emplace_back(batch->products.at(place), on_host, from_product);
      for (Index place = first; place < end; ++place) {
        auto const event = new_dict_of(classes().event);
        auto const& id = batch->ids[place];
        nb::setattr(event, number_key, nb::int_(id.number));
        nb::setattr(event, run_key, id.has_run ? nb::object(nb::int_(id.run)) : nb::none());
        for (std::size_t i = 0; i < makers.size(); ++i) {
          if (auto const product = makers[i].make(place); product.is_valid())
            set_item(event, std::get<0>(wanted[i]), product);
        }
        all.append(event);
      }
    }
    return all;
  }

  std::optional<Results> Results::pop(Index most) {
    if (pieces.empty()) return std::nullopt;
    Results front;
    auto& taken = front.pieces.emplace_back(pieces.front());
    taken.end = pieces.front().first = std::min(taken.end, taken.first + most);
    if (pieces.front().first == pieces.front().end) pieces.pop_front();
    return front;
  }

  std::optional<Results> Results::with_all(std::vector<std::size_t> const& places) const {
    Results kept;
    bool has_dropped = false;
    for (auto const& [batch, first, end] : pieces) {
      auto const& products = batch->products;
      for (Index event = first; event < end; ++event) {
        if (!std::ranges::all_of(places, [&](auto place) { return has_event(products.at(place), event); })) {
          has_dropped = true;
        } else if (kept.pieces.empty() || kept.pieces.back().batch != batch || kept.pieces.back().end != event) {
          kept.pieces.push_back({batch, event, event + 1});
        } else {
          ++kept.pieces.back().end;
        }
      }
    }
    if (kept.pieces.empty()) return std::nullopt;
    if (!has_dropped) return *this;
    for (auto const place : places) {
      if (auto parts = parts_of(kept, place); !parts.empty())
        kept.joins[place] = std::make_shared<Join>(std::move(parts));
    }
    return kept;
  }

  void Results::start_join(std::size_t place) {
    if (auto parts = parts_of(*this, place); !parts.empty()) joins[place] = Join::start(std::move(parts));
  }

  std::pair<AnyArray, std::optional<AnyArray>> Results::identities() const {
    auto const column = [&](std::uint64_t EventId::* member) {
      std::vector<std::uint64_t> values;
      for (auto const& [batch, first, end] : pieces) {
        for (Index event = first; event < end; ++event) values.push_back(batch->ids[event].*member);
      }
      return host_array<std::uint64_t>(values, ColumnType::uint64);
    };
    bool const has_runs = !pieces.empty() && pieces.front().batch->ids[pieces.front().first].has_run;
    return {column(&EventId::number), has_runs ? std::optional(column(&EventId::run)) : std::nullopt};
  }

  nb::tuple to_python(ProductColumns const& product) {
    nb::list columns;
    for (auto const& [name, cells] : product.columns)
      columns.append(nb::make_tuple(name, to_object(cells), product.is_scalar[columns.size()] != 0));
    return nb::make_tuple(to_object(host_array<Index>(product.offsets, ColumnType::int32)),
                          product.present.empty()
                              ? nb::object(nb::none())
                              : to_object(host_array<std::uint8_t>(product.present, ColumnType::boolean)),
                          columns);
  }
}  // namespace sluice::python
