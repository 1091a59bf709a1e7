#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace sluice {
  /// Digests of what decides a job's results beside its settings. `merge`, `--resume` and MPI ranks join parts only
  /// if these agree. A copy of the inputs has the identity of the original, since each host may have its own.
  struct JobIdentity {
    std::string inputs;    ///< The names and sizes of all files that modules read.
    std::string contents;  ///< Their bytes; of large inputs a sample, since each shard would read them all.
    std::string code;      ///< The sources that are compiled at run time, and plugins that are not bundled.
    std::string place;     ///< Where the sampled inputs lie, if there are any.
    std::string times;     ///< When those were last changed, which counts only within one place.

    struct Field {
      char const* key;
      std::string JobIdentity::* digest;
    };

    /// The keys are stored in each shard's provenance.
    static constexpr std::array<Field, 5> fields{{{"inputs", &JobIdentity::inputs},
                                                  {"contents", &JobIdentity::contents},
                                                  {"code", &JobIdentity::code},
                                                  {"place", &JobIdentity::place},
                                                  {"times", &JobIdentity::times}}};

    template <class Json>
    void write_to(Json& object) const {
      for (auto const& [key, digest] : fields) {
        if (!(this->*digest).empty()) object[key] = this->*digest;
      }
    }

    template <class Json>
    static JobIdentity read_from(Json const& object) {
      JobIdentity identity;
      for (auto const& [key, digest] : fields) {
        if (object.contains(key) && object[key].is_string()) object[key].get_to(identity.*digest);
      }
      return identity;
    }

    /// Ends the sentence "they differ in ...", unless parts of the two jobs may be joined.
    std::optional<std::string_view> difference_from(JobIdentity const& other) const {
      if (inputs != other.inputs) return "the names or sizes of their inputs";
      if (code != other.code) return "the code of a kernel, of a header that it includes, or of a plugin";
      if (contents != other.contents) return "the contents of their inputs";
      if (place == other.place && times != other.times) return "the times at which their inputs were last changed";
      return std::nullopt;
    }
  };
}  // namespace sluice
