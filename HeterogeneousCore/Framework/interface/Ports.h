#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/JoinedTables.h"
#include "HeterogeneousCore/Framework/interface/Parameter.h"
#include "HeterogeneousCore/Framework/interface/Survey.h"
#include "HeterogeneousCore/Framework/interface/detail/ProductType.h"
#include "HeterogeneousCore/Table/interface/ComparedColumn.h"

// The inputs and outputs that a module declares as members. The framework copies between host and device as needed.
// Their type is a declared table, an array `T[]` of trivially copyable elements, or any other C++ type.

namespace sluice {

  struct Derivation;

  /// Where a module reads or makes a product.
  enum class Side { host, device };

  /// In which type a module takes a column of a `ColumnsInput`.
  enum class Reading {
    declared,   ///< That of its declaration, to which a source rounds it.
    any_type,   ///< Whichever it has. The module has no say in it.
    unrounded,  ///< The same, but float64 wherever the type that another module declares would round it.
  };

  namespace detail {

    struct AccumulatorPort;
    struct AccumulatorReader;

    struct InputPort;
    struct ListPort;
    struct OutputPort;

    struct PortOwner : Configurable {
      std::vector<InputPort*> inputs;  ///< With the items of the lists, once the configuration has been read.
      std::vector<ListPort*> lists;
      std::vector<OutputPort*> outputs;
      std::vector<AccumulatorPort*> accumulators;
      std::vector<AccumulatorReader*> accumulator_readers;
      /// Set by the class that it derives from: "source", "condition", "producer", "consumer" or "writer".
      std::string_view module_kind;
      std::size_t object_bytes = 0;  ///< Of the whole module, if it was made by its type.
      bool may_have_run_hooks = true;
      /// Unless [job] sets the size of a batch, the module asks for large ones, since each call of it costs much.
      bool wants_large_batches = false;
      bool is_in_a_job = false;
      bool is_reusable = false;      ///< It may serve one job after another.
      bool is_made_by_type = false;  ///< Otherwise a program has made it, and may have given it code to call.
      bool takes_any_gate = false;   ///< Its `only_if` may name a module that never rejects, just to have that run.
      /// A source or writer of another runtime, whose ports may be on the device.
      bool shares_device_memory = false;
    };

    struct Port : NonCopyable {
      Port(std::string port_name, Side port_side, ProductType port_type)
          : name(std::move(port_name)), side(port_side), type(std::move(port_type)) {}

      std::string name;
      Side side;
      ProductType type;
      // Set before the first event:
      int product = -1;        ///< Stays so for an optional input that names none.
      std::vector<int> slots;  ///< Where each column is held on this side. What is no table has one.
    };

    struct SLUICE_API InputPort : Port {
      /// Declares the parameter that names the product.
      InputPort(PortOwner* module, std::string const& key, std::string description, Side side, ProductType type,
                bool optional = false, ParameterValue unset = std::string());

      /// For `prepare`: has a declared column stand for one of another name.
      void read_as(std::string_view declared, std::string const& actual);

      Reading reading_of(std::size_t column) const { return readings.empty() ? Reading::declared : readings[column]; }

      ParameterState reads;
      std::vector<std::string> references;  ///< What `reads` names, with each collection of the source spelled out.
      bool optional;
      bool is_routed = false;         ///< It names one of the source's tables, and not a collection to choose one for.
      bool follows_analysis = false;  ///< The configuration names a step of one, and so means whole events.
      std::vector<Reading> readings;  ///< By column; empty if all are declared.
      std::optional<CutPrecision> cut_precision;       ///< Only a `ColumnInput` has one.
      ParameterState const* chosen_columns = nullptr;  ///< Only a `JoinedInput` has them.
      std::vector<int> joined_products;

      /// For another runtime, which learns the types at run time. The port takes on the type of its product, and finds
      /// its rows known on the host. An array is read on the device; the rest on `side`, or where it was made.
      enum class Takes { declared_type, any_type, any_type_where_made } takes = Takes::declared_type;
    };

    struct SLUICE_API OutputPort : Port {
      OutputPort(PortOwner* module, std::string name, Side side, ProductType type, bool open = false);

      bool open;
      /// If an open output knows what its input has: it has these, in the types that others ask for, and no more.
      std::optional<Schema> offered;
      /// By the name that a module uses: the offered column that it means, if that is spelled otherwise.
      std::map<std::string, std::string> spellings;
      bool offers_fixed_types = false;        ///< No event has those columns in other types.
      std::vector<std::string> long_numbers;  ///< Offered integers that are known to have more digits than float64.
      std::vector<std::string> unrounded;     ///< The columns in which no value may be rounded, once scheduled.
      std::vector<bool> is_read;              ///< By column, once the job is scheduled.
      std::function<Survey(SurveyRequest const&)> survey;  ///< An open output may have one.
      Derivation* derivation = nullptr;
      std::optional<std::string> counter;  ///< As in `OfferedTable`.
      std::vector<std::string> hides;  ///< Columns of the source, which a collection that it replaces no longer has.
    };

    struct SLUICE_API ListPort : NonCopyable {
      ListPort(PortOwner* module, std::string const& key, std::string description);
      virtual ~ListPort() = default;

      virtual InputPort& add_item() = 0;

      ParameterState reads;
    };

    template <class T, Side Where>
    ProductType product_type_on() {
      static_assert(Where == Side::host || form_of<T>() != ProductType::Form::object || HasToDevice<T>,
                    "this type is not trivially copyable, so a port on the device needs its to_device, declared above");
      return product_type<T>();
    }

    template <class T, Side Where>
    struct DeclaredInput : InputPort {
      DeclaredInput(PortOwner* module, std::string const& key, std::string description)
          : InputPort(module, key, std::move(description), Where, product_type_on<T, Where>()) {}

      template <class A, class B>
      DeclaredInput(A const&, B const&) : DeclaredInput(nullptr, {}, {}) {
        static_assert(sizeof(A) == 0, "an input is declared with this, its key and a description");
      }
    };

    template <class T, Side Where>
    struct DeclaredOutput : OutputPort {
      DeclaredOutput(PortOwner* module, std::string product_name)
          : OutputPort(module, std::move(product_name), Where, product_type_on<T, Where>()) {}

      template <class A, class B, class C>
      DeclaredOutput(A const&, B const&, C const&) : DeclaredOutput(nullptr, {}) {
        static_assert(sizeof(A) == 0, "an output is declared with this and its name, and has no description");
      }
    };
  }  // namespace detail

  /// A product that the module's kernels read. The configuration names its maker under the input's key.
  template <class T>
  using Input = detail::DeclaredInput<T, Side::device>;

  /// A product that the module reads on the host.
  template <class T>
  using HostInput = detail::DeclaredInput<T, Side::host>;

  /// A product that the module's kernels write.
  template <class T>
  using Output = detail::DeclaredOutput<T, Side::device>;

  /// A product that the module writes on the host.
  template <class T>
  using HostOutput = detail::DeclaredOutput<T, Side::host>;

  template <class AnyInput>
  struct Optional;

  /// An `Input` or `HostInput` that the configuration may leave out, and without whose product the module still runs.
  template <class T, Side Where>
  struct Optional<detail::DeclaredInput<T, Where>> : detail::InputPort {
    Optional(detail::PortOwner* module, std::string const& key, std::string description)
        : InputPort(module, key, std::move(description), Where, detail::product_type_on<T, Where>(), true) {}
  };

  /// One `Input`, `HostInput` or `Optional` for each product in a list of the configuration. Known from `prepare` on.
  template <class Item>
  class List : private detail::ListPort {
   public:
    List(detail::PortOwner* module, std::string const& key, std::string description)
        : ListPort(module, key, std::move(description)) {}

    std::size_t size() const { return items_.size(); }
    Item const& operator[](std::size_t place) const { return items_.at(place); }
    auto begin() const { return items_.begin(); }
    auto end() const { return items_.end(); }

   private:
    detail::InputPort& add_item() override { return items_.emplace_back(&items_owner_, reads.key, reads.description); }

    detail::PortOwner items_owner_;
    std::deque<Item> items_;
  };

  /// One column of any type of number, which the module's kernels compare with cuts or edges by `>=` and `<`. No value
  /// is rounded across one, whatever types other modules declare. A context's `visit` gives it.
  class SLUICE_API ColumnInput : public detail::InputPort {
   public:
    ColumnInput(detail::PortOwner* module, std::string const& key, std::string description, std::string column,
                CutPrecision precision = CutPrecision::float64);
  };

  /// A table whose columns the module names in `prepare`. A context's `visit` gives each by its place.
  class SLUICE_API ColumnsInput : public detail::InputPort {
   public:
    /// `usual` is what `sluice modules` shows. It goes when the first column is added.
    ColumnsInput(detail::PortOwner* module, std::string const& key, std::string description, Schema usual = {});

    /// The column's own type counts if it is `declared`, and for its default where the table lacks it.
    void add(Column column, Reading reading);
  };

  /// One host table, joined row by row from the products under the key `inputs`. The key `columns` chooses and orders
  /// its columns; without that it has all. A scalar is repeated on each row, and links become text, like "3 7 8".
  class SLUICE_API JoinedInput : public detail::InputPort {
   public:
    explicit JoinedInput(detail::PortOwner* module);

    /// Known from `open` on.
    Schema const& schema() const { return flat_columns; }

    /// A module that sets this chooses the columns itself, when the pipeline is bound. Its products need not have the
    /// same rows, so it reads each column by itself, through a `BatchContext`. It throws `ConfigError`.
    std::function<void(std::vector<OfferedTable> const&)> choose;

    /// For `choose`: the items of the key `columns`, and how to refuse them.
    std::vector<std::string> chosen() const { return chosen_.texts(); }
    [[noreturn]] void refuse(std::string_view cause) const { chosen_.reject(cause); }

    /// For `choose`: whether a column of the schema is a `Scalar`.
    bool is_scalar(std::size_t place) const { return type.columns[place].shape == ColumnShape::scalar; }

    // For the framework.
    Schema flat_columns;
    std::vector<int> column_products;

   private:
    detail::ParameterState chosen_;
  };

  /// A source's table that has whatever columns the other modules read from it, in the order that they ask.
  /// A column that only a `JoinedInput` asks for is text.
  class OpenOutput : public detail::OutputPort {
   public:
    OpenOutput(detail::PortOwner* module, std::string product_name)
        : OutputPort(module, std::move(product_name), Side::host, {}, true) {}

    /// Known from `open` on.
    Schema const& schema() const { return type.columns; }
  };

}  // namespace sluice
