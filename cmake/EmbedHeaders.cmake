# A script that writes OUTPUT, a source file that holds the HEADERS under ROOT for the compilers that run at run time.

set(items "")
foreach(header IN LISTS HEADERS)
  file(READ "${header}" text)
  file(RELATIVE_PATH header "${ROOT}" "${header}")
  string(APPEND items "      {\"${header}\", R\"embedded(${text})embedded\"},\n")
endforeach()
foreach(header bit cmath concepts cstddef cstdint cstring limits math.h stddef.h stdint.h type_traits)
  string(APPEND items "      {\"${header}\", \"#include \\\"HeterogeneousCore/Jit/src/embedded/Standard.h\\\"\\n\"},\n")
endforeach()
string(SHA256 digest "${items}")

file(WRITE "${OUTPUT}" "#include \"HeterogeneousCore/Jit/src/EmbeddedHeaders.h\"

namespace sluice::detail {
  std::span<EmbeddedHeader const> embedded_headers() {
    static constexpr EmbeddedHeader headers[] = {
${items}    };
    return headers;
  }

  std::string_view embedded_digest() { return \"${digest}\"; }
}
")
