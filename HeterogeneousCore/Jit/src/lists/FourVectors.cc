#include <fmt/ranges.h>

#include <algorithm>

#include "HeterogeneousCore/Jit/src/expression/Operations.h"
#include "HeterogeneousCore/Jit/src/lists/ListFunctions.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    using enum ColumnType;
    using Names = std::vector<std::string>;

    constexpr std::array vector_members{"pt", "eta", "phi", "mass", "px", "py", "pz", "energy", "p", "rapidity"};

    /// The members that files keep a four-vector in, and its code. Names are also tried with a capital.
    struct Form {
      std::array<char const*, 4> members;
      char const* code;
    };

    constexpr std::array forms{
        Form{{"pt", "eta", "phi", "mass"}, "FourVector::from_angles({}, {}, {}, {})"},
        Form{{"pt", "eta", "phi", "m"}, "FourVector::from_angles({}, {}, {}, {})"},
        Form{{"pt", "eta", "phi", "energy"}, "FourVector::from_angles({}, {}, {}, 0).with_energy({})"},
        Form{{"pt", "eta", "phi", "e"}, "FourVector::from_angles({}, {}, {}, 0).with_energy({})"},
        Form{{"px", "py", "pz", "energy"}, "FourVector{{{}, {}, {}, {}}}"},
        Form{{"px", "py", "pz", "e"}, "FourVector{{{}, {}, {}, {}}}"},
        Form{{"px", "py", "pz", "mass"}, "FourVector::from_mass({}, {}, {}, {})"},
        Form{{"px", "py", "pz", "m"}, "FourVector::from_mass({}, {}, {}, {})"}};

    std::optional<std::string> spelling_among(Names const& names, std::string name) {
      if (std::ranges::count(names, name) == 0) name[0] = static_cast<char>(name[0] - 'a' + 'A');
      if (std::ranges::count(names, name) == 0 && name == "Pt") name = "PT";
      return std::ranges::count(names, name) > 0 ? std::optional(name) : std::nullopt;
    }

    /// `code` has a place for each of the numbers, which it takes as float64.
    Item from_numbers(Terms& terms, std::string const& type, char const* code, std::vector<Item> const& numbers) {
      Names texts;
      Status status;
      for (auto const& number : numbers) {
        if (number.object) throw Mistake("this needs numbers, and has an object; name a member, as in Jet.pt");
        texts.push_back(code_as(number.value, float64));
        status = terms.combined(status, number.status);
      }
      texts.resize(4);
      return {{float64, terms.formula(type, fmt::format(fmt::runtime(code), texts[0], texts[1], texts[2], texts[3]))},
              status};
    }

    /// Nothing unless the object has all those members.
    std::optional<std::vector<Item>> members_named(Terms& terms, Item const& object,
                                                   std::span<char const* const> wanted) {
      auto const names = object.object->names();
      if (!std::ranges::all_of(wanted, [&](auto const* name) { return spelling_among(names, name).has_value(); }))
        return std::nullopt;
      std::vector<Item> members;
      for (auto const* const name : wanted)
        members.push_back(member_of(terms, object, spelling_among(names, name).value_or("")));
      return members;
    }

    /// One that needs only two members, as missing transverse momentum has.
    std::optional<Item> transverse_member(Terms& terms, Item const& object, std::string const& name) {
      if (name != "pt" && name != "phi" && name != "px" && name != "py") return std::nullopt;
      bool const is_polar = name == "pt" || name == "phi";
      auto const others = members_named(terms, object, is_polar ? std::array{"px", "py"} : std::array{"pt", "phi"});
      if (!others) return std::nullopt;
      auto const* const code = name == "pt"    ? "sluice::sqrt({0} * {0} + {1} * {1})"
                               : name == "phi" ? "sluice::atan2({1}, {0})"
                               : name == "px"  ? "{0} * sluice::cos({1})"
                                               : "{0} * sluice::sin({1})";
      return from_numbers(terms, "double", code, *others);
    }

    Item vector_member(Terms& terms, Item const& vector, std::string const& name) {
      return terms.number(float64, fmt::format("{}.{}()", vector.value.code, name), vector.status);
    }

    Item scaled(Terms& terms, Item const& object, Ref const& factor) {
      return as_object(terms, [=, &terms] {
        auto vector = vector_of(terms, object);
        vector.value.code = terms.formula("FourVector", fmt::format("{}.times({})", vector.value.code, factor));
        return vector;
      });
    }
  }  // namespace

  bool is_of_four_vector(std::string const& member) {
    return std::ranges::any_of(forms, [&](Form const& form) {
      return std::ranges::any_of(form.members,
                                 [&](auto const* name) { return spelling_among({member}, name).has_value(); });
    });
  }

  bool follows_from_four_vector(std::string const& member) { return std::ranges::count(vector_members, member) > 0; }

  Item member_of(Terms& terms, Item const& object, std::string const& name) {
    if (!object.object) throw Mistake(fmt::format("a number has no member {}", excerpt(name)));
    if (auto found = terms.member(object, name)) return *std::move(found);
    auto const names = object.object->names();
    if (!follows_from_four_vector(name))
      throw Mistake(fmt::format("there is no member {}{}", excerpt(name), suggest(name, names)));
    if (auto const spelled = spelling_among(names, name); spelled && spelled != name)
      return member_of(terms, object, *spelled);
    if (auto found = transverse_member(terms, object, name)) return *std::move(found);
    return vector_member(terms, vector_of(terms, object), name);
  }

  Item vector_of(Terms& terms, Item const& object) {
    if (!object.object) throw Mistake("this needs objects with four-vectors, and has a number");
    if (object.object->vector) {
      auto vector = object.object->vector();
      vector.status = terms.combined(object.status, vector.status);
      return vector;
    }
    for (auto const& form : forms) {
      if (auto const members = members_named(terms, object, form.members))
        return from_numbers(terms, "FourVector", form.code, *members);
    }
    throw Mistake(
        fmt::format("a four-vector needs pt, eta and phi, or px, py and pz, and mass or energy, but the object has {}; "
                    "make one with p4(pt, eta, phi, mass)",
                    excerpt(fmt::format("{}", fmt::join(object.object->names(), ", ")))));
  }

  Item as_object(Terms& terms, std::function<Item()> const& vector) {
    auto const member = [=, &terms](std::string const& name) {
      return follows_from_four_vector(name) ? std::optional(vector_member(terms, vector(), name)) : std::nullopt;
    };
    auto const names = [] { return Names(vector_members.begin(), vector_members.begin() + 4); };
    return {.object = std::make_shared<Object>(member, names, vector)};
  }

  Item sum_of_objects(Terms& terms, std::vector<Item> const& objects) {
    auto const total = [=, &terms] {
      auto sum = vector_of(terms, objects.front());
      for (auto const& object : std::span(objects).subspan(1)) {
        auto const own = vector_of(terms, object);
        sum.value.code = terms.formula("FourVector", fmt::format("{}.plus({})", sum.value.code, own.value.code));
        sum.status = terms.combined(sum.status, own.status);
      }
      return sum;
    };
    auto object = *as_object(terms, total).object;
    object.member = [=, &terms, of_vector = object.member](std::string const& name) -> std::optional<Item> {
      if (name != "charge") return of_vector(name);
      Item sum{Value::of_whole(0)};
      for (auto const& part : objects) {
        auto const own = members_named(terms, part, std::array{"charge"});
        if (!own) return std::nullopt;
        sum = terms.number(apply_binary("+", sum.value, own->front().value).result,
                           terms.combined(sum.status, own->front().status));
      }
      return sum;
    };
    object.names = [=, of_vector = object.names] {
      auto names = of_vector();
      if (std::ranges::all_of(
              objects, [](Item const& part) { return spelling_among(part.object->names(), "charge").has_value(); }))
        names.emplace_back("charge");
      return names;
    };
    return {.object = std::make_shared<Object>(std::move(object))};
  }

  Item apply_to_objects(Terms& terms, Node const& node, std::vector<Item> const& operands) {
    auto const& mark = node.token.text;
    auto const& first = operands.front();
    auto const& last = operands.back();
    if (operands.size() == 1 && mark == "-") return scaled(terms, first, "-1");
    if (operands.size() == 2 && first.object && last.object) {
      if (mark == "+") return sum_of_objects(terms, operands);
      if (mark == "-") return sum_of_objects(terms, {first, scaled(terms, last, "-1")});
    } else if (operands.size() == 2 && (mark == "*" || (mark == "/" && first.object))) {
      auto const factor = code_as((first.object ? last : first).value, float64);
      return scaled(terms, first.object ? first : last, terms.formula("double", (mark == "/" ? "1 / " : "") + factor));
    }
    throw Mistake(fmt::format("{} needs numbers, and has objects; name a member, as in Jet.pt", excerpt(mark)));
  }

  Item four_vector(Terms& terms, std::vector<Item> const& arguments) {
    auto vector = arguments.size() == 1 ? vector_of(terms, arguments.front())
                                        : from_numbers(terms, "FourVector", forms.front().code, arguments);
    auto object = *as_object(terms, [=] { return vector; }).object;
    // What was given is not worked out again, and so keeps its bits.
    object.member = [=, of_vector = object.member](std::string const& name) {
      auto const place = std::ranges::find(vector_members, name) - vector_members.begin();
      return arguments.size() == 4 && place < 4 ? arguments[place] : of_vector(name);
    };
    return {.object = std::make_shared<Object>(std::move(object))};
  }

  Item delta_r_squared(Terms& terms, std::vector<Item> const& arguments) {
    auto numbers = arguments;
    if (arguments.size() == 2) {
      numbers.clear();
      for (auto const& object : arguments) {
        for (auto const* const name : {"eta", "phi"}) numbers.push_back(member_of(terms, object, name));
      }
    }
    return from_numbers(terms, "double", "delta_r_squared({}, {}, {}, {})", numbers);
  }
}  // namespace sluice::detail
