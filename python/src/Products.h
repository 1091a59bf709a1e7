#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/ScopedContext.h"
#include "python/src/AnyArray.h"

// Products as Python sees them.

namespace sluice::python {
  /// A table's columns, or one array without a name. Links take two entries of one name: offsets, then targets.
  using Product = std::vector<std::pair<std::string, AnyArray>>;

  /// The columns of a table with their types, or one entry without a name for an array. A source's
  /// column that holds no plain numbers has the type "unusable".
  using ProductPlan = std::vector<std::pair<std::string, std::string>>;

  bool python_can_read(detail::ProductType const& type);

  detail::ProductType product_type_of(ProductPlan const& plan);

  /// An input that takes on the type of its product.
  struct AnyInput : detail::InputPort {
    /// Without a side, it reads the product where that was made.
    AnyInput(detail::PortOwner* module, std::string const& key, std::optional<Side> wanted, bool is_optional);

    /// For `open`.
    void require_readable() const;
  };

  /// Gives arrays that share a job's memory, and keep it from being reused. One thread at a time may use it.
  class ProductReader {
   public:
    /// `lane` has been given all the commands that make the product. Without it, they will have run before any use.
    std::optional<Product> read(ScopedContext const& ctx, AnyInput const& input, Stream const* lane);

   private:
    std::shared_ptr<Storage> storage_of(std::shared_ptr<void> const& owner, Device device, Side side);

    /// One for each slab, since letting go of one may wait for the GPU.
    std::map<void const*, std::weak_ptr<Storage>> storages_;
  };

  /// Makes an output of the arrays themselves, unless their type, strides or device call for a copy.
  void put(detail::EventAccess& ctx, detail::OutputPort const& output, Product const& product, Stream const& lane);
}  // namespace sluice::python
