#include "plugins/IO/src/root/RootFiles.h"

#include <filesystem>
#include <mutex>
#include <nlohmann/json.hpp>

#include "plugins/IO/src/root/Uproot.h"

namespace sluice::io {
  namespace {
    /// One process serves all files, since starting it takes longer than reading a small one.
    template <class Action>
    auto with_reader(Action action) {
      static std::mutex mutex;
      static std::unique_ptr<Uproot> reader;
      std::scoped_lock const lock(mutex);
      if (!reader || !reader->is_usable()) reader = std::make_unique<Uproot>();
      return action(*reader);
    }

    class RootFile final : public ColumnarFile {
     public:
      RootFile(std::string const& path, std::string const& chosen_tree) {
        // As numbers, since a name need not be UTF-8.
        auto const absolute = std::filesystem::absolute(path).string();
        place_ = {{"path", std::vector<std::uint8_t>(absolute.begin(), absolute.end())}, {"tree", chosen_tree}};
        auto const answer = with_reader([&](Uproot& uproot) {
          uproot.send({{"do", "open"}, {"in", place_}});
          return uproot.receive();
        });
        format = "ROOT " + answer["class"].get<std::string>();
        tree = answer["tree"];
        record = answer["record"];
        borders_ = answer["borders"].get<std::vector<std::size_t>>();
        chunks = borders_.size() - 1;
        for (auto const& column : answer["columns"]) {
          auto const type = number_type_named(column["type"].get<std::string>());
          columns.push_back({column["name"], type.value_or(ColumnType::text), column["is_list"], column["is_auxiliary"],
                             column["unreadable"]});
        }
      }

      std::size_t rows_in(std::size_t chunk) const override { return borders_[chunk + 1] - borders_[chunk]; }

      Chunk read(std::size_t chunk, std::span<std::size_t const> wanted) const override {
        return with_reader([&](Uproot& uproot) {
          uproot.send({{"do", "read"},
                       {"in", place_},
                       {"entries", {borders_[chunk], borders_[chunk + 1]}},
                       {"columns", std::vector(wanted.begin(), wanted.end())}});
          auto const nulls = uproot.receive()["first_null_rows"];
          Chunk result{rows_in(chunk), {}};
          for (auto const column : wanted) {
            auto const& null = nulls[result.columns.size()];
            auto& cells = result.columns.emplace_back(uproot.receive(columns[column], result.rows));
            if (!null.is_null()) cells.first_null_row = null.get<std::size_t>();
          }
          return result;
        });
      }

     private:
      nlohmann::json place_;
      std::vector<std::size_t> borders_;
    };

    class RootEncoder final : public ColumnarEncoder {
     public:
      RootEncoder(std::vector<StoredColumn> const& columns, int file, std::string const& tree,
                  std::string const& root_class)
          : uproot_(file) {
        nlohmann::json request{{"do", "create"}, {"tree", tree}, {"class", root_class}};
        for (auto const& column : columns) {
          request["columns"].push_back(
              {{"name", column.name}, {"type", name_of(column.type)}, {"is_list", column.is_list}});
        }
        uproot_.send(request);
        uproot_.receive();
      }

      void write(Chunk const& chunk) override {
        uproot_.send({{"do", "write"}});
        for (auto const& cells : chunk.columns) uproot_.send(cells, chunk.rows);
        uproot_.receive();
      }

      void finish(std::string const& record) override {
        uproot_.send({{"do", "finish"}, {"record", record}});
        uproot_.receive();
      }

     private:
      Uproot uproot_;
    };
  }  // namespace

  std::unique_ptr<ColumnarFile> open_root(std::string const& path, std::string const& tree) {
    return std::make_unique<RootFile>(path, tree);
  }

  std::unique_ptr<ColumnarEncoder> write_root(std::vector<StoredColumn> const& columns, int file,
                                              std::string const& tree, std::string const& root_class) {
    return std::make_unique<RootEncoder>(columns, file, tree, root_class);
  }
}  // namespace sluice::io
