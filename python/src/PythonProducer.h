#pragma once

#include <deque>

#include "HeterogeneousCore/Framework/interface/BatchProducer.h"
#include "python/src/Owners.h"
#include "python/src/Products.h"

namespace sluice::python {
  /// Calls a Python function once for each batch.
  ///
  /// It gets the device and a list of (number, run, inputs), and returns for each event a product, the text of a
  /// failure, or None to reject the event. If `is_columnar`, that list has only the first and the last event, without
  /// inputs, and a list of whole columns follows; it then returns (offsets, product), or the text of a failure.
  class PythonProducer final : public BatchProducer {
   public:
    PythonProducer(std::shared_ptr<PyObject> function, std::vector<std::string> const& keys, ProductPlan const& plan,
                   Side side, bool is_columnar);

    void open(JobInfo const& job) override;
    void produce(BatchContext& batch) const override;

   private:
    void produce_events(BatchContext& batch) const;
    void produce_columns(BatchContext& batch) const;

    std::shared_ptr<PyObject> function_;
    bool is_columnar_;
    std::deque<AnyInput> inputs_;
    detail::OutputPort output_;
  };
}  // namespace sluice::python
