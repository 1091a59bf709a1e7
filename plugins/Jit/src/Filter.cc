#include "plugins/Jit/src/ExpressionModule.h"

namespace sluice {
  namespace {
    class Filter : public ExpressionModule {
     public:
      Filter() : ExpressionModule(false) {}

      void prepare() override {
        ExpressionModule::prepare();
        condition = expression_in(where_, "where");
      }

     private:
      Parameter<std::string> where_{this, "where",
                                    "An expression with one value for each event, like \"count(Jet) >= 2\""};
    };

    class Cutflow : public SummingModule {
     public:
      Cutflow() : SummingModule("cutflow") {}

      void prepare() override {
        auto names = *filters_;
        names.insert(names.begin(), "all");
        fill(std::move(names)).steps = *filters_;
      }

     private:
      Parameter<std::vector<std::string>> filters_{this, "filters",
                                                   "The modules of its chain to count the events after, in order"};
    };
  }  // namespace

  SLUICE_MODULE(Filter, "Keeps the events for which an expression holds");
  SLUICE_MODULE(Cutflow, "Counts the events that pass each filter, and sums their weights");
}  // namespace sluice
