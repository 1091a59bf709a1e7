#include "plugins/Jit/src/JsonFile.h"

#include <zlib.h>

#include <array>
#include <memory>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"

namespace sluice {
  namespace {
    constexpr std::size_t most_mebibytes = 256;
    constexpr int deepest_nesting = 100;

    /// Python writes an infinite edge as a bare word, which correctionlib reads, though JSON has none such.
    std::string with_quoted_infinities(std::string_view text) {
      std::string quoted;
      for (bool is_in_string = false; !text.empty();) {
        bool const is_infinity = !is_in_string && (text.starts_with("Infinity") || text.starts_with("-Infinity"));
        auto const part = text.substr(0, is_infinity ? text.find('y') + 1 : text.front() == '\\' ? 2 : 1);
        quoted += !is_infinity ? part : part.front() == '-' ? R"("-inf")" : R"("inf")";
        is_in_string ^= part == "\"";
        text.remove_prefix(part.size());
      }
      return quoted;
    }
  }  // namespace

  nlohmann::json read_json(std::filesystem::path const& file) {
    std::unique_ptr<gzFile_s, int (*)(gzFile)> const stream(::gzopen(file.c_str(), "rbe"), ::gzclose);
    if (!stream) throw Error("cannot read '{}': {}", file.string(), system_failure());
    std::string text;
    std::array<char, 1 << 16> piece{};
    for (int count = 0; (count = ::gzread(stream.get(), piece.data(), piece.size())) > 0;) {
      if (text.append(piece.data(), count).size() > most_mebibytes << 20)
        throw Error("'{}' is too large: it has over {} MiB of JSON", file.string(), most_mebibytes);
    }
    int status = Z_OK;
    if (auto const* const cause = ::gzerror(stream.get(), &status); status != Z_OK)
      throw Error("cannot read {}", cause);
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
      throw Error("'{}' is UTF-16, but JSON must be UTF-8; save it again as that", file.string());
    if (text.find("Infinity") != std::string::npos) text = with_quoted_infinities(text);
    try {
      return nlohmann::json::parse(text, [&](int depth, auto, auto const&) {
        if (depth > deepest_nesting) throw Error("'{}' nests more than {} deep", file.string(), deepest_nesting);
        return true;
      });
    } catch (nlohmann::json::exception const& error) {
      std::string_view const cause = error.what();
      throw Error("'{}' is not JSON: {}", file.string(), cause.substr(cause.find(']') + 2));
    }
  }
}  // namespace sluice
