#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "plugins/IO/src/root/BasketGroup.h"
#include "plugins/IO/src/root/RootOutput.h"
#include "plugins/IO/src/root/Uproot.h"

namespace sluice::io::root {
  namespace {
    /// Writes the baskets itself. uproot starts the file, and ends it with the object that describes them.
    class TreeEncoder final : public GroupEncoder {
     public:
      TreeEncoder(arrow::Schema const& schema, int file, std::string tree)
          : schema_(plain_schema(schema)),
            branches_(branches_of(*schema_)),
            tree_(std::move(tree)),
            file_(file),
            uproot_(file),
            longest_(branches_.size()) {
        uproot_.send({{"do", "create tree"}});
      }

      std::function<void()> encode(std::shared_ptr<arrow::RecordBatch> group) override {
        auto const name = tree_.substr(tree_.rfind('/') + 1);
        return [this, made = std::make_shared<BasketGroup>(branches_, plain_columns(*group, *schema_), name)] {
          append(*made);
        };
      }

      void finish(std::string const& record) override {
        await_start();
        nlohmann::json request{{"do", "describe tree"}, {"tree", tree_}, {"borders", borders_}};
        for (std::size_t i = 0; auto const& branch : branches_) {
          auto const id = branch.type->id();
          auto const type = arrow::is_base_binary_like(id) ? "text"
                            : arrow::is_floating(id)       ? fmt::format("float{}", branch.type->bit_width())
                                                           : branch.type->name();
          request["branches"].push_back({{"name", branch.name},
                                         {"type", type},
                                         {"shape", branch.shape},
                                         {"counter", branch.counter < 0 ? "" : branches_[branch.counter].name},
                                         {"is_counter", branch.is_counter},
                                         {"longest", longest_[i++]}});
        }
        uproot_.send(std::move(request), {arrow::Buffer::Wrap(baskets_)});
        uproot_.receive();
        uproot_.send({{"do", "finish"}, {"record", record}});
        uproot_.receive();
      }

     private:
      /// Python starts while the job makes its first group.
      void await_start() {
        if (end_ == 0) end_ = uproot_.receive()["start"];
      }

      void append(BasketGroup& group) {
        await_start();
        group.move_to(end_);
        for (std::size_t i = 0; auto const& basket : group.baskets) {
          baskets_.insert(baskets_.end(), {end_ + basket.start, basket.stored_bytes, basket.full_bytes});
          longest_[i] = std::max(longest_[i], basket.longest);
          ++i;
        }
        borders_.push_back(borders_.back() + group.rows);
        for (Bytes rest = group.bytes; !rest.empty();) {
          auto const count = ::pwrite(file_, rest.data(), rest.size(), end_);
          if (count < 0 && errno == EINTR) continue;
          if (count < 0) throw Error("{}", system_failure());
          rest = rest.subspan(count);
          end_ += count;
        }
      }

      std::shared_ptr<arrow::Schema> const schema_;
      std::vector<Branch> const branches_;
      std::string const tree_;
      int const file_;
      Uproot uproot_;
      std::int64_t end_ = 0;
      std::vector<std::int64_t> longest_;  ///< Of each branch.
      std::vector<std::int64_t> baskets_;  ///< The place, the stored size and the full size of each.
      std::vector<std::int64_t> borders_{0};
    };
  }  // namespace

  std::unique_ptr<GroupEncoder> write_tree(arrow::Schema const& schema, int file, std::string const& tree) {
    return std::make_unique<TreeEncoder>(schema, file, tree);
  }
}  // namespace sluice::io::root
