#include <algorithm>

#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"
#include "plugins/Jit/src/CompiledModule.h"

namespace sluice {
  namespace {
    class Kernel : public CompiledModule {
     public:
      Kernel() : CompiledModule(true) {}

      void prepare() override {
        outputs_.require(!outputs_->empty(), "it must have a column, like { r = \"float32\" }");
        names_read = *inputs_;
        for (auto const& entry : *outputs_) {
          signature_.outputs.push_back({entry.name, entry.number_type()});
          names_added.push_back(entry.name);
        }
        for (auto const& entry : *parameters_) add_parameter(entry);
        for (auto const& entry : *types_) {
          if (find_column(signature_.parameters, entry.name)) continue;
          entry.reject("there is no such parameter" + suggest(entry.name, column_names(signature_.parameters)));
        }
      }

      void settle(ColumnFinder const& finder) override {
        for (auto const& name : *inputs_) {
          auto const column = finder.find(name);
          if (!column) {
            throw ConfigError("{}: inputs: there is no column {}{}", inputs_.origin(), excerpt(name),
                              suggest(name, finder.names()));
          }
          signature_.inputs.push_back({name, column->type, std::nullopt, column->shape});
        }
        try {
          use(JitKernel::from_file(*file_, *function_, signature_));
        } catch (ConfigError const& error) {
          throw ConfigError("{}: {}", file_.origin(), error.what());
        }
      }

     private:
      /// Its type does not depend on how its value is written, so that no value makes it compile anew.
      void add_parameter(Entry const& entry) {
        auto const value = std::visit(
            [&]<class T>(T const& held) -> JitArgument {
              if constexpr (std::is_arithmetic_v<T>) {
                return held;
              } else {
                entry.reject("it must be a number, true or false");
              }
            },
            entry.value);
        auto const typed = std::ranges::find(*types_, entry.name, &Entry::name);
        auto const type = typed != types_->end()                      ? typed->number_type()
                          : std::holds_alternative<bool>(entry.value) ? ColumnType::boolean
                                                                      : ColumnType::float64;
        if (!value.fits(type)) entry.reject(fmt::format("it must fit into {}", name_of(type)));
        signature_.parameters.push_back({entry.name, type});
        values_.push_back(value);
      }

      Parameter<std::filesystem::path> file_{this, "file", "C++ source, or for CUDA alone PTX or LTO-IR"};
      Parameter<std::string> function_{this, "function",
                                       "It takes an Index, the inputs, the parameters and the outputs"};
      Parameter<std::vector<std::string>> inputs_{this, "inputs", {}, "The columns that it reads"};
      Parameter<Entries> outputs_{this, "outputs", "The columns that it adds, like { r = \"float32\" }"};
      Parameter<Entries> types_{this, "types", {}, "Of parameters that are not float64, like { n = \"int32\" }"};
      JitSignature signature_;
    };
  }  // namespace

  SLUICE_MODULE(Kernel, "Adds columns to a table with a function from a source file");
}  // namespace sluice
