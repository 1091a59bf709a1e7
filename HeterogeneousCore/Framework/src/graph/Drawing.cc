#include "HeterogeneousCore/Framework/src/graph/Drawing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "HeterogeneousCore/Framework/src/graph/UniqueNames.h"

namespace sluice::detail {
  namespace {
    /// For the inside of a label, where Graphviz would read quotes, backslashes and HTML entities.
    std::string escaped(std::string_view text) {
      std::string result;
      for (char const letter : text) {
        if (letter == '"' || letter == '\\') result += '\\';
        result += letter == '&' ? "&amp;" : std::string(1, static_cast<unsigned char>(letter) < ' ' ? ' ' : letter);
      }
      return result;
    }

    bool uses_device(Module const& module) {
      return std::ranges::count(module.inputs, Side::device, &InputPort::side) > 0 ||
             std::ranges::count(module.outputs, Side::device, &OutputPort::side) > 0;
    }

    class Drawing {
     public:
      explicit Drawing(Schedule const& schedule) : graph_(*schedule.graph) {
        for (std::size_t module = 0; module < graph_.modules.size(); ++module) add_module(module);
        for (auto const& stage : schedule.stages) {
          for (auto const& transfer : stage.before) note_copy(transfer);
        }
        for (auto const& [product, columns] : copies_) add_copy(product, columns.in_order());
        for (auto const module : graph_.order) add_edges(module);
      }

      std::string text() const {
        return fmt::format(
            "digraph pipeline {{\n  node [shape=box, fontname=\"sans-serif\"];\n"
            "  edge [fontname=\"sans-serif\", fontsize=10];\n{}}}\n",
            body_);
      }

     private:
      void add_module(std::size_t number) {
        auto const& module = graph_.modules[number];
        bool const needed = module.is_needed;
        auto const* const look = !needed                                  ? ", style=dashed, color=gray, fontcolor=gray"
                                 : kind_of(*module.object) == "condition" ? ", shape=cylinder"
                                 : uses_device(*module.object)            ? ", style=filled, fillcolor=palegreen"
                                                                          : "";
        body_ += fmt::format("  m{} [label=\"{}\\n{}{}\"{}];\n", number, escaped(module.name), escaped(module.type),
                             needed            ? ""
                             : module.is_fused ? "\\nfused"
                                               : "\\nnot needed",
                             look);
      }

      void note_copy(Transfer const& transfer) {
        if (!transfer.from) return;
        auto& columns = copies_[transfer.product];
        auto const name = escaped(transfer.column ? transfer.column->name : name_of(transfer.reader->type));
        columns.add({name});
      }

      void add_copy(int product, std::vector<std::string> const& columns) {
        auto const& [module, port] = graph_.products[product];
        bool const is_condition = kind_of(*graph_.modules[module].object) == "condition";
        body_ += fmt::format("  c{} [label=\"copy to {}{}\\n{}\", shape=ellipse, color=darkorange, fontsize=10];\n",
                             product, port->side == Side::host ? "device" : "host",
                             is_condition ? ", once per range" : "", fmt::join(columns, ", "));
        body_ += fmt::format("  m{} -> c{} [label=\"{}\"];\n", module, product, escaped(port->name));
      }

      void add_edges(std::size_t number) {
        auto const& module = graph_.modules[number];
        for (auto const* const input : module.object->inputs) {
          for (int const product : products_of(*input)) {
            auto const& [maker, port] = graph_.products[product];
            bool const copied = port->side != input->side && copies_.contains(product);
            body_ += fmt::format("  {} -> m{} [label=\"{}\"{}];\n",
                                 copied ? fmt::format("c{}", product) : fmt::format("m{}", maker), number,
                                 copied ? "" : escaped(port->name), input->optional ? ", arrowhead=empty" : "");
          }
        }
        for (auto const gate : module.gates) {
          body_ += fmt::format("  m{} -> m{} [label=\"only if\", style=dashed];\n", gate, number);
        }
        for (auto const* const reader : module.object->accumulator_readers) {
          body_ += fmt::format("  m{} -> m{} [label=\"{}\", style=dotted];\n", reader->maker, number,
                               escaped(reader->accumulator->name));
        }
      }

      Graph const& graph_;
      std::map<int, UniqueNames> copies_;  ///< The columns of each product that cross.
      std::string body_;
    };
  }  // namespace

  std::string draw(Schedule const& schedule) { return Drawing(schedule).text(); }
}  // namespace sluice::detail
