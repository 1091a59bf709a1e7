#include "HeterogeneousCore/Framework/interface/BatchProducer.h"
#include "HeterogeneousCore/Framework/interface/ConditionProducer.h"
#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Framework/interface/Serial.h"
#include "HeterogeneousCore/Framework/interface/Source.h"
#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "HeterogeneousCore/Framework/interface/detail/Registry.h"

namespace sluice::detail {
  std::string_view kind_of(Module const& module) {
    if (dynamic_cast<Source const*>(&module)) return "source";
    if (dynamic_cast<ConditionProducer const*>(&module)) return "condition";
    if (dynamic_cast<Producer const*>(&module) || dynamic_cast<SerialProducer const*>(&module)) return "producer";
    if (dynamic_cast<BatchProducer const*>(&module)) return "producer";
    if (dynamic_cast<Consumer const*>(&module) || dynamic_cast<SerialConsumer const*>(&module)) return "consumer";
    return dynamic_cast<Writer const*>(&module) ? "writer" : "";
  }
}  // namespace sluice::detail
