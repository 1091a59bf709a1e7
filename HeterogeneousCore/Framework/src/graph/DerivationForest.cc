#include "HeterogeneousCore/Framework/src/graph/DerivationForest.h"

#include "HeterogeneousCore/Framework/interface/Derivation.h"

namespace sluice::detail {
  DerivationForest::DerivationForest(std::vector<Product> const& products) : nodes_(products.size()) {
    struct Visit {
      int product;
      bool is_leaving = false;
    };
    std::vector<Visit> stack;
    std::vector<std::vector<int>> children(products.size());
    for (auto const& [module, port] : products) {
      if (port->derivation) {
        children[port->derivation->input.product].push_back(port->product);
      } else {
        stack.push_back({port->product});
      }
    }
    for (int next_rank = 0; !stack.empty();) {
      auto const [product, is_leaving] = stack.back();
      stack.pop_back();
      auto const* const derivation = products[product].port->derivation;
      if (!derivation) {
        nodes_[product] = {product, none, next_rank++};
      } else if (auto const& parent = nodes_[derivation->input.product]; is_leaving) {
        for (auto const& name : derivation->names_added) adders_[name][next_rank] = adders_at(name, parent.rank);
        continue;
      } else {
        for (auto const& name : derivation->names_added) {
          int const first = adders_at(name, parent.rank).first;
          adders_[name][next_rank] = {first == none ? product : first, product};
        }
        nodes_[product] = {parent.root, derivation->keeps_rows ? parent.row_dropper : product, next_rank++};
        stack.push_back({product, true});
      }
      for (int const child : children[product]) stack.push_back({child});
    }
  }

  DerivationForest::Adders DerivationForest::adders_at(std::string const& name, int rank) const {
    auto const changes = adders_.find(name);
    if (changes == adders_.end()) return {};
    auto const later = changes->second.upper_bound(rank);
    return later == changes->second.begin() ? Adders() : std::prev(later)->second;
  }

  int DerivationForest::origin(int product, std::string const& name) const {
    int const found = adders_at(name, nodes_[product].rank).nearest;
    return found == none ? root(product) : found;
  }

  int DerivationForest::first_adder(int product, std::string const& name) const {
    int const found = adders_at(name, nodes_[product].rank).first;
    return found == none ? root(product) : found;
  }

  std::optional<int> DerivationForest::row_dropper(int product, int ancestor) const {
    int const found = nodes_[product].row_dropper;
    return found != none && nodes_[found].rank > nodes_[ancestor].rank ? std::optional(found) : std::nullopt;
  }
}  // namespace sluice::detail
