#include "Event.h"

#include <charconv>
#include <cstddef>
#include <fstream>
#include <stdexcept>
#include <string_view>

namespace peer {
  namespace {
    template <typename Number>
    Number take_field(std::string_view& row) {
      auto const field = row.substr(0, row.find(','));
      Number value{};
      if (std::from_chars(field.begin(), field.end(), value).ec != std::errc{}) {
        throw std::runtime_error("'" + std::string(field) + "' is not a number");
      }
      row.remove_prefix(field.size() < row.size() ? field.size() + 1 : field.size());
      return value;
    }

    template <typename Element>
    Element& grown_to(std::vector<Element>& elements, std::size_t index) {
      if (index >= elements.size()) {
        elements.resize(index + 1);
      }
      return elements[index];
    }
  }  // namespace

  std::vector<Event> read_events(std::string const& path) {
    std::ifstream file(path);
    std::string line;
    std::getline(file, line);
    std::vector<Event> events;
    while (std::getline(file, line)) {
      std::string_view row = line;
      auto const event = take_field<std::size_t>(row);
      auto const x = take_field<float>(row);
      auto const y = take_field<float>(row);
      auto const layer = take_field<std::size_t>(row);
      auto const weight = take_field<float>(row);
      grown_to(grown_to(events, event), layer).push_back({x, y, weight});
    }
    if (events.empty()) {
      throw std::runtime_error("found no events in " + path);
    }
    return events;
  }
}  // namespace peer
