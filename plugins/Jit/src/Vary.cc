#include "plugins/Jit/src/ExpressionModule.h"

namespace sluice {
  namespace {
    class Vary : public ExpressionModule {
     public:
      Vary() : ExpressionModule(false) {}

      void prepare() override {
        ExpressionModule::prepare();
        columns_.require(!columns_->empty(), "it must have a column, like { Jet_pt = \"1.02 * Jet.pt\" }");
        for (auto const& column : *columns_) definitions.push_back({column.name, {column.text, column.origin}});
        varies = *variation_;
      }

     private:
      Parameter<Entries> columns_{this, "columns", "The varied values by name, like { Jet_pt = \"1.02 * Jet.pt\" }"};
      Parameter<std::string> variation_{this, "variation", std::nullopt, "Its name; by default that of the module"};
    };
  }  // namespace

  SLUICE_MODULE(Vary, "Gives columns other values, for the histograms and cutflows of one variation");
}  // namespace sluice
