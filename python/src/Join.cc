#include "python/src/Join.h"

#include <algorithm>
#include <cstring>
#include <thread>

#include "HeterogeneousCore/Device/interface/Context.h"
#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Utilities/interface/StreamingCopy.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::python {
  namespace {
    constexpr std::size_t bytes_for_a_thread = std::size_t{1} << 20;
  }  // namespace

  std::shared_ptr<Join> Join::start(std::vector<Part> parts) {
    auto join = std::make_shared<Join>(std::move(parts));
    if (join->copies_.empty() || !join->is_on_host()) return join;
    auto const helpers = std::min<std::size_t>(thread_count() - 1, join->bytes_ / bytes_for_a_thread);
    for (std::size_t helper = 0; helper < helpers; ++helper) {
      enqueue([wanted = std::weak_ptr(join)] {
        if (auto const still = wanted.lock()) still->copy_on_host();
      });
    }
    return join;
  }

  Join::Join(std::vector<Part> parts)
      : parts_(std::move(parts)), whole_{.offsets = {0}, .is_scalar = parts_.front().product->is_scalar} {
    bool const has_all = std::ranges::all_of(parts_, [](Part const& part) { return part.product->present.empty(); });
    for (auto const& [own, first, end] : parts_) {
      auto const shift = std::int64_t{whole_.offsets.back()} - own->offsets[first];
      if (shift + own->offsets[end] > max_index)
        throw Error("a product has more than {} rows in one chunk; make the chunks smaller", max_index);
      for (Index event = first; event < end; ++event) {
        whole_.offsets.push_back(static_cast<Index>(shift + own->offsets[event + 1]));
        if (!has_all) whole_.present.push_back(own->has(event));
      }
    }
    for (std::size_t column = 0; column < whole_.is_scalar.size(); ++column) add_column(column);
  }

  void Join::add_column(std::size_t column) {
    auto const& [name, model] = parts_.front().product->columns[column];
    bool const is_scalar = whole_.is_scalar[column];
    auto const made =
        AnyArray::empty({is_scalar ? whole_.events() : whole_.offsets.back()}, *model.type, model.device());
    whole_.columns.emplace_back(name, made);
    auto const step = is_on_host() ? bytes_for_a_thread : SIZE_MAX;
    auto* to = made.data();
    for (auto const& part : parts_) {
      auto const at = [&](Index event) {
        return std::size_t{made.type->bytes} * (is_scalar ? event : part.product->offsets[event]);
      };
      for (auto done = at(part.first); done < at(part.end);) {
        auto const bytes = std::min(step, at(part.end) - done);
        copies_.push_back({to, part.product->columns[column].second.data() + done, bytes});
        to += bytes;
        done += bytes;
        bytes_ += bytes;
      }
    }
  }

  void Join::copy_on_host() noexcept {
    for (auto next = begun_++; next < copies_.size(); next = begun_++) {
      auto const& [to, from, bytes] = copies_[next];
      bytes_ > cached_bytes ? streaming_copy(to, from, bytes) : void(std::memcpy(to, from, bytes));
      ++ended_;
    }
  }

  ProductColumns const& Join::finish() {
    if (ended_ == copies_.size()) return whole_;
    if (is_on_host()) {
      copy_on_host();
      while (ended_ < copies_.size()) std::this_thread::yield();
      return whole_;
    }
    auto const device = whole_.columns.front().second.device();
    ContextGuard const guard(device);
    for (auto const& [to, from, bytes] : copies_) current_stream(device).submit()->copy(to, from, bytes);
    current_stream(device).wait();
    ended_ = copies_.size();
    return whole_;
  }
}  // namespace sluice::python
