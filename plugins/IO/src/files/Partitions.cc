#include "plugins/IO/src/files/Partitions.h"

#include <charconv>

namespace sluice::io {
  namespace {
    std::string percent_decoded(std::string_view coded) {
      std::string text;
      for (; !coded.empty(); coded.remove_prefix(1)) {
        unsigned char byte = 0;
        bool const is_escape = coded.size() > 2 && coded[0] == '%' &&
                               std::from_chars(&coded[1], &coded[1] + 2, byte, 16).ptr == &coded[1] + 2;
        text += is_escape ? static_cast<char>(byte) : coded[0];
        if (is_escape) coded.remove_prefix(2);
      }
      return text;
    }

  }  // namespace

  std::optional<std::int64_t> PartitionKey::number() const {
    if (!text) return std::nullopt;
    std::int64_t value = 0;
    std::from_chars(text->data(), text->data() + text->size(), value);
    return std::to_string(value) == text ? std::optional(value) : std::nullopt;
  }

  std::vector<PartitionKey> partition_keys(std::filesystem::path const& path) {
    std::vector<PartitionKey> keys;
    for (auto folder = path.parent_path();; folder = folder.parent_path()) {
      auto const name = folder.filename().string();
      auto const sign = name.find('=');
      if (sign == std::string::npos || sign == 0) return keys;
      auto const value = percent_decoded(name.substr(sign + 1));
      keys.insert(keys.begin(), {percent_decoded(name.substr(0, sign)),
                                 value == "__HIVE_DEFAULT_PARTITION__" ? std::nullopt : std::optional(value)});
    }
  }
}  // namespace sluice::io
