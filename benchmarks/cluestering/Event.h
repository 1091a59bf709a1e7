#pragma once

#include <string>
#include <vector>

namespace peer {
  struct Hit {
    float x;
    float y;
    float weight;
  };

  using Layer = std::vector<Hit>;
  using Event = std::vector<Layer>;

  // Reads `event,x,y,layer,weight` rows under a header. Events and layers count from 0.
  std::vector<Event> read_events(std::string const& path);
}  // namespace peer
