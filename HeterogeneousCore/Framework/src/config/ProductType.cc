#include "HeterogeneousCore/Framework/interface/detail/ProductType.h"

#include <boost/core/demangle.hpp>

namespace sluice::detail {
  std::string name_of(ProductType const& type) {
    if (type.form == ProductType::Form::table) return "a table";
    return boost::core::demangle(type.identity->name()) + (type.form == ProductType::Form::array ? "[]" : "");
  }

  // The size too, since two plugins may have been built from different versions of one header.
  bool is_same_type(ProductType const& a, ProductType const& b) {
    return a.form == b.form && a.cell_bytes == b.cell_bytes && (!a.identity || *a.identity == *b.identity);
  }
}  // namespace sluice::detail
