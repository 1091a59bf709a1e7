#include "plugins/IO/src/root/RootInput.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <filesystem>
#include <set>

#include "plugins/IO/src/root/Uproot.h"

namespace sluice::io::root {
  namespace {
    std::shared_ptr<arrow::Field> field_of_kind(std::string const& name, nlohmann::json const& kind) {
      static std::map<std::string, std::shared_ptr<arrow::DataType>> const simple{
          {"bool", arrow::boolean()},      {"int8", arrow::int8()},       {"int16", arrow::int16()},
          {"int32", arrow::int32()},       {"int64", arrow::int64()},     {"uint8", arrow::uint8()},
          {"uint16", arrow::uint16()},     {"uint32", arrow::uint32()},   {"uint64", arrow::uint64()},
          {"float32", arrow::float32()},   {"float64", arrow::float64()}, {"text", arrow::large_utf8()},
          {"bytes", arrow::large_binary()}};
      auto const field = [&](auto const& type) { return arrow::field(name, type, kind.value("nullable", false)); };
      auto const type = kind["type"].get<std::string>();
      if (type == "list") return field(arrow::large_list(field_of_kind("item", kind["of"])));
      if (type == "array") return field(arrow::fixed_size_list(field_of_kind("item", kind["of"]), kind["size"]));
      if (type != "record") return field(simple.at(type));
      arrow::FieldVector members;
      for (auto const& member : kind["members"]) members.push_back(field_of_kind(member[0], member[1]));
      return field(arrow::struct_(members));
    }

    std::shared_ptr<arrow::Field> field_of_root_column(nlohmann::json const& column) {
      auto const name = column["name"].get<std::string>();
      auto const noting = [&](char const* key, char const* note) {
        return arrow::key_value_metadata({key}, {column[note].get<std::string>()});
      };
      if (column["kind"].is_null()) return arrow::field(name, arrow::null(), noting(unreadable_key, "unreadable"));
      auto const field = field_of_kind(name, column["kind"]);
      return column["counter"].get<std::string>().empty() ? field : field->WithMetadata(noting(counter_key, "counter"));
    }

    void validate_uproots_array(arrow::Array const& array, arrow::Field const& field) {
      if (!array.type()->Equals(field.type())) throw Error("uproot has read it as {}", array.type()->ToString());
      auto const status = array.ValidateFull();
      if (status.message().find("UTF8") != std::string::npos) {
        throw Error("its first entries are UTF-8 text, but a later one is not; leave the column out");
      }
      check(status);
    }

    bool have_same_lengths(arrow::ArrayData const& one, arrow::ArrayData const& other) {
      auto const* first = one.GetValues<std::int64_t>(1);
      auto const* second = other.GetValues<std::int64_t>(1);
      return first == second || std::equal(first, first + one.length + 1, second);
    }
  }  // namespace

  nlohmann::json ask_reader(nlohmann::json request, arrow::BufferVector* buffers) {
    static std::mutex mutex;
    static std::unique_ptr<Uproot> reader;
    std::scoped_lock const lock(mutex);
    if (!reader || !reader->is_usable()) reader = std::make_unique<Uproot>();
    reader->send(std::move(request));
    return reader->receive(buffers);
  }

  nlohmann::json place_of(std::string const& path, std::string const& tree) {
    // As numbers, since a name need not be UTF-8.
    auto const absolute = std::filesystem::absolute(path).string();
    return {{"path", std::vector<std::uint8_t>(absolute.begin(), absolute.end())}, {"tree", tree}};
  }

  RootInput::RootInput(std::string const& path, nlohmann::json place, nlohmann::json const& summary)
      : storage(path), place_(std::move(place)), sources_(summary["columns"].size()) {
    place_["stamp"] = summary["stamp"];
    format = "ROOT " + summary["class"].get<std::string>();
    tree = summary["tree"];
    record = summary["record"];
    borders = summary["borders"].get<std::vector<std::int64_t>>();
    arrow::FieldVector fields;
    for (auto const& column : summary["columns"]) {
      fields.push_back(field_of_root_column(column));
      counters_.push_back(column["counter"]);
    }
    schema = arrow::schema(std::move(fields));
  }

  void RootInput::add_source(int field, int number) {
    sources_[field].push_back(number);
    located_.try_emplace(number);
  }

  arrow::ArrayVector RootInput::read(std::size_t chunk, std::span<int const> fields) const {
    locate(fields);
    std::vector<int> odd;
    std::ranges::copy_if(fields, std::back_inserter(odd), [&](int field) {
      return sources_[field].empty() && schema->field(field)->type()->id() != arrow::Type::NA;
    });
    auto const from_uproot = read_by_uproot(chunk, odd);
    auto next_odd = from_uproot.begin();
    auto const decode = decoder(borders[chunk], borders[chunk + 1]);
    std::map<std::string_view, std::shared_ptr<arrow::ArrayData>> counted;
    arrow::ArrayVector arrays;
    for (auto const field : fields) {
      try {
        if (!sources_[field].empty()) {
          arrays.push_back(arrow::MakeArray(decode(field)));
        } else if (schema->field(field)->type()->id() == arrow::Type::NA) {
          arrays.push_back(checked(arrow::MakeArrayOfNull(arrow::null(), borders[chunk + 1] - borders[chunk])));
        } else {
          arrays.push_back(*next_odd++);
          validate_uproots_array(*arrays.back(), *schema->field(field));
        }
        if (counters_[field].empty()) continue;
        auto const& lists = arrays.back()->data();
        if (!have_same_lengths(*lists, *counted.try_emplace(counters_[field], lists).first->second)) {
          throw Error("it is damaged: its lists differ in length from others that '{}' counts", counters_[field]);
        }
      } catch (Error const& error) {
        throw Error("column '{}': {}", schema->field(field)->name(), error.what());
      }
    }
    return arrays;
  }

  void RootInput::locate(std::span<int const> fields) const {
    auto const unknown = [&] {
      std::set<int> numbers;
      for (auto const field : fields) {
        for (auto const number : sources_[field]) {
          if (!located_.at(number).is_known) numbers.insert(number);
        }
      }
      return numbers;
    };
    if (unknown().empty()) return;
    std::scoped_lock const lock(locating_);
    auto const numbers = unknown();
    if (numbers.empty()) return;
    arrow::BufferVector buffers;
    ask_reader({{"do", "locate"}, {"in", place_}, {"sources", numbers}}, &buffers);
    for (std::size_t next = 0; auto const number : numbers) {
      auto& located = located_.at(number);
      located.source = {buffers.at(next), buffers.at(next + 1)};
      located.is_known = true;
      next += 2;
    }
  }

  arrow::ArrayVector RootInput::read_by_uproot(std::size_t chunk, std::vector<int> const& fields) const {
    if (fields.empty()) return {};
    arrow::BufferVector buffers;
    ask_reader({{"do", "read"}, {"in", place_}, {"entries", {borders[chunk], borders[chunk + 1]}}, {"columns", fields}},
               &buffers);
    auto options = arrow::ipc::IpcReadOptions::Defaults();
    options.use_threads = false;
    auto const stream = std::make_shared<arrow::io::BufferReader>(buffers.at(0));
    auto const batch = checked(checked(arrow::ipc::RecordBatchStreamReader::Open(stream, options))->Next());
    if (batch->num_rows() != borders[chunk + 1] - borders[chunk]) {
      throw Error("it is damaged: column '{}' has too few entries", schema->field(fields[0])->name());
    }
    return batch->columns();
  }
}  // namespace sluice::io::root
