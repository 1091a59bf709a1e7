#include "HeterogeneousCore/Framework/src/parts/PartsFolder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Framework/src/report/IdentifyJob.h"
#include "HeterogeneousCore/Framework/src/report/Provenance.h"
#include "HeterogeneousCore/Utilities/interface/OutputFile.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    constexpr char const* manifest_name = "sluice-job";
    constexpr std::string_view part_prefix = "sluice-part-";
    constexpr std::size_t most_manifest_bytes = std::size_t{1} << 30;
    constexpr std::size_t most_parts = std::size_t{1} << 24;

    /// A digest of what must be the same beside the job's identity, since a part holds its writers' own bytes.
    std::string settings_and_build(PreparedJob const& job) {
      auto text = provenance_of(job.graph(), job.execution()) + "\n";
      text += job.execution().skips_failed_events ? "skips\n" : "";
      for (auto const& output : written_files(job.graph())) text += output.filename().string() + "\n";
      return digest_of(text) + build_stamps(job.graph());
    }

    fs::path folder_for(PreparedJob const& job, std::string const& settings, JobIdentity const& identity) {
      for (auto const& output : written_files(job.graph())) {
        if (!output.has_filename() && output.parent_path().has_extension())
          return fs::absolute(output.parent_path().string() + ".parts");
        if (!is_stream(output) && output.has_filename()) return fs::absolute(output.string() + ".parts");
      }
      return fs::absolute(fmt::format("sluice-{}.parts", digest_of(settings + identity.inputs + identity.contents)));
    }

    bool is_part_name(std::string const& name) {
      return name.starts_with(part_prefix) && name.find_first_not_of("0123456789", part_prefix.size()) == name.npos;
    }
  }  // namespace

  PartsFolder::PartsFolder(PreparedJob const& job, JobIdentity const& identity, std::size_t count, bool resumes) {
    auto const settings = settings_and_build(job);
    path_ = folder_for(job, settings, identity);
    lock();

    auto earlier =
        nlohmann::json::parse(read_whole(manifest_.number(), most_manifest_bytes).value_or(""), nullptr, false);
    if (!earlier.is_object()) earlier = nlohmann::json::object();
    bool const has_parts = std::ranges::any_of(fs::directory_iterator(path_),
                                               [](auto const& entry) { return is_part_name(entry.path().filename()); });
    if (resumes && has_parts) {
      auto const& earlier_count = earlier["parts"];
      bool const is_sound = earlier_count.is_number_unsigned() && earlier_count > 0 && earlier_count <= most_parts;
      auto before = JobIdentity::read_from(earlier);
      before.place = identity.place;  // Large inputs must have kept their times, even if their folder is a new one.
      auto difference = identity.difference_from(before);
      if (!is_sound || earlier["settings"] != settings) difference = "their settings, or the build of their modules";
      if (difference) {
        throw ConfigError(
            "the parts in '{}' are of another job: the two differ in {}; run without --resume to start afresh",
            path_.string(), *difference);
      }
      count = earlier_count;
    } else {
      remove_parts();
      nlohmann::json manifest{{"parts", count}, {"settings", settings}};
      identity.write_to(manifest);
      if (::ftruncate(manifest_.number(), 0) != 0 || ::lseek(manifest_.number(), 0, SEEK_SET) != 0 ||
          !write_whole(manifest_.number(), manifest.dump()) || !manifest_.sync()) {
        throw Error("{}: cannot write: {}", path_.string(), system_failure());
      }
    }
    for (std::size_t part = 0; part < count; ++part) {
      auto const journal = journal_in(path_, part);
      parts_.push_back({journal, !fs::exists(journal)});
    }
  }

  fs::path PartsFolder::journal_in(fs::path const& folder, std::size_t part) {
    return folder / fmt::format("{}{}", part_prefix, part);
  }

  void PartsFolder::lock() {
    // The parts hold the results, which may be private.
    if (::mkdir(path_.c_str(), S_IRWXU) == 0 || errno == EEXIST) {
      manifest_ = FileDescriptor(::open((path_ / manifest_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE));
    }
    if (!manifest_.is_open()) throw Error("{}: cannot write: {}", path_.string(), system_failure());
    // Some cluster file systems have no locks, and the job should run there too.
    if (::flock(manifest_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw Error("{}: another job is running with this output", path_.string());
    }
  }

  void PartsFolder::remove_parts() const {
    for (auto const& file : std::vector<fs::path>(fs::directory_iterator(path_), {})) {
      if (is_part_name(file.filename())) fs::remove(file);
    }
  }

  void PartsFolder::remove() const {
    remove_parts();
    std::error_code not_empty;
    fs::remove(path_ / manifest_name, not_empty);
    fs::remove(path_, not_empty);
  }
}  // namespace sluice::detail
