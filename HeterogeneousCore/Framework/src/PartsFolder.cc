#include "HeterogeneousCore/Framework/src/PartsFolder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>

#include "HeterogeneousCore/Framework/src/JobIdentity.h"
#include "HeterogeneousCore/Framework/src/Provenance.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    constexpr char const* manifest_name = "sluice-job";
    constexpr std::string_view part_prefix = "sluice-part-";
    constexpr std::size_t most_manifest_bytes = std::size_t{1} << 30;
    constexpr std::size_t most_parts = std::size_t{1} << 24;

    /// Differs between two jobs whose parts would.
    std::string identity_of(PreparedJob const& job) {
      auto text = provenance_of(job.pipeline(), job.execution()) + "\n";
      text += job.execution().skips_failed_events ? "skips\n" : "";
      for (auto const& output : written_files(job.pipeline())) text += output.filename().string() + "\n";
      return text + input_sizes(job.pipeline()) + change_times(job.pipeline());
    }

    fs::path folder_for(PreparedJob const& job, std::string const& identity) {
      for (auto const& output : written_files(job.pipeline())) {
        std::error_code missing;
        bool const is_stream = output == "-" || output.string().starts_with("/dev/") || fs::is_other(output, missing);
        if (!is_stream && output.has_filename()) return fs::absolute(output.string() + ".parts");
      }
      return fs::absolute(fmt::format("sluice-{}.parts", digest_of(identity)));
    }
  }  // namespace

  PartsFolder::PartsFolder(PreparedJob const& job, std::size_t count, bool resumes) {
    auto const identity = identity_of(job);
    path_ = folder_for(job, identity);
    lock();

    auto const earlier = resumes ? read_whole(manifest_.number(), most_manifest_bytes).value_or("") : "";
    std::size_t earlier_count = 0;
    std::from_chars(earlier.data(), earlier.data() + earlier.size(), earlier_count);
    std::size_t finished = 0;
    for (std::size_t part = 0; part < std::min(earlier_count, most_parts); ++part) {
      finished += fs::exists(journal_in(path_, part)) ? 1 : 0;
    }
    if (finished == 0) {
      remove_parts();
      if (::ftruncate(manifest_.number(), 0) != 0 || ::lseek(manifest_.number(), 0, SEEK_SET) != 0 ||
          !write_whole(manifest_.number(), fmt::format("{}\n{}", count, identity)) ||
          ::fdatasync(manifest_.number()) != 0) {
        throw Error("{}: cannot write: {}", path_.string(), system_failure());
      }
    } else if (earlier == fmt::format("{}\n{}", earlier_count, identity)) {
      count = earlier_count;
    } else {
      throw ConfigError(
          "the parts in '{}' are of a job with other inputs, other settings or another build of its modules; "
          "run without --resume to start afresh",
          path_.string());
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
    if (::mkdir(path_.c_str(), ACCESSPERMS) == 0 || errno == EEXIST) {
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
      if (file.filename().string().starts_with(part_prefix)) fs::remove(file);
    }
  }

  void PartsFolder::remove() const {
    remove_parts();
    std::error_code not_empty;
    fs::remove(path_ / manifest_name, not_empty);
    fs::remove(path_, not_empty);
  }
}  // namespace sluice::detail
