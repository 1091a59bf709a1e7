#include "HeterogeneousCore/Framework/interface/detail/RunInParts.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Device/interface/detail/Topology.h"
#include "HeterogeneousCore/Framework/src/parts/PartsFolder.h"
#include "HeterogeneousCore/Framework/src/report/IdentifyJob.h"
#include "HeterogeneousCore/Framework/src/report/Provenance.h"
#include "HeterogeneousCore/Framework/src/results/Journal.h"

namespace sluice::detail {
  namespace {
    using Json = nlohmann::json;
    using Clock = std::chrono::steady_clock;

    /// A job that is killed loses one on each rank, and each has the modules start anew.
    constexpr std::size_t parts_per_rank = 8;

    /// Not as text, which could not hold every file name.
    std::vector<Json> exchange_json(Ranks& ranks, Json const& mine) {
      std::string bytes;
      Json::to_cbor(mine, bytes);
      std::vector<Json> all;
      for (auto const& sent : ranks.exchange(bytes)) all.push_back(Json::from_cbor(sent));
      return all;
    }

    std::string host_name() {
      std::array<char, HOST_NAME_MAX + 1> name{};
      ::gethostname(name.data(), name.size() - 1);
      return name.data();
    }

    struct Placement {
      NodeShare share;
      std::size_t ranks;
    };

    /// Binds this process to its share of the cores, before it has started threads that would keep the old ones.
    Placement place_rank(Ranks& ranks) {
      auto const cpus = cpus_of_launch();
      auto const all = exchange_json(ranks, {host_name(), cpus});
      if (all.size() == 1) return {{}, 1};
      auto const& mine = all[ranks.rank()];
      auto const place_among = [&](auto is_like) {
        auto const before = all.begin() + static_cast<std::ptrdiff_t>(ranks.rank());
        return NodeShare{static_cast<int>(std::count_if(all.begin(), before, is_like)),
                         static_cast<int>(std::ranges::count_if(all, is_like))};
      };
      auto const on_cpus = place_among([&](Json const& other) { return other == mine; });
      bind_process(cpus, on_cpus.index, on_cpus.count);
      return {place_among([&](Json const& other) { return other[0] == mine[0]; }), all.size()};
    }

    std::string settings_digest(PreparedJob const& job) {
      auto text = provenance_of(job.graph(), job.execution());
      for (auto const& output : written_files(job.graph())) text += output.string() + "\n";
      return digest_of(text);
    }

    /// Each part lists and measures the inputs anew, and its borders must meet those of its neighbours.
    class PlanCheck {
     public:
      PlanCheck(Json const& plan, Shard rank) : plan_(plan), rank_(rank.index) {
        if (rank_ == 0) stamps_ = plan["stamps"];
      }

      void require_planned(PreparedJob const& job) {
        auto const stamps = local_stamps(job.graph());
        if (stamps_.empty() && plan_["settings"] == settings_digest(job) &&
            !identify(job.graph()).difference_from(JobIdentity::read_from(plan_))) {
          stamps_ = stamps;
        }
        if (stamps_.empty()) {
          throw Error(
              "rank {} has other inputs, outputs or settings than rank 0 had at the start; "
              "set SLUICE_MPI=0 to make each rank a job of its own",
              rank_);
        }
        if (stamps != stamps_) throw Error("an input has changed while the job ran, so its parts would not fit");
      }

     private:
      Json const& plan_;
      std::uint64_t rank_;
      std::string stamps_;  ///< Empty until this rank is known to have the planned job.
    };

    Json plan_of(PreparedJob const& job, JobIdentity const& identity, std::string const& stamps,
                 PartsFolder const& folder) {
      std::vector<std::size_t> fresh;
      for (std::size_t part = 0; part < folder.parts().size(); ++part) {
        if (folder.parts()[part].is_fresh) fresh.push_back(part);
      }
      Json plan{{"folder", folder.path().string()},
                {"count", folder.parts().size()},
                {"fresh", fresh},
                {"settings", settings_digest(job)},
                {"stamps", stamps}};
      identity.write_to(plan);
      return plan;
    }

    struct RankWork {
      RankReport rank;
      std::vector<std::uint64_t> events_by_device;
      std::string memory;
      bool interrupted = false;
    };

    /// A rank's parts are neighbours, so that files that cannot be cut are spread evenly.
    RankWork run_own_parts(Configuration const& configuration, JobObserver const& observer, Json const& plan,
                           Shard rank, NodeShare share) {
      auto const fresh = plan["fresh"].get<std::vector<std::size_t>>();
      auto const first = rank.begin(fresh.size());
      auto const count = rank.end(fresh.size()) - first;
      auto const start = Clock::now();
      RankWork work;
      work.rank.host = host_name();
      work.rank.cpus = bound_cpus();
      PlanCheck check(plan, rank);
      auto of_part = observer;
      for (std::size_t done = 0; done < count && !work.interrupted; ++done) {
        if (observer.on_progress) {
          of_part.on_progress = [&](Progress const& part) {
            observer.on_progress(
                {work.rank.events + part.events, std::chrono::duration<double>(Clock::now() - start).count(),
                 (static_cast<double>(done) + part.fraction.value_or(0)) / static_cast<double>(count)});
          };
        }
        PreparedJob job(configuration, share);
        check.require_planned(job);
        of_part.on_last_event = [&] {
          if (observer.on_last_event) observer.on_last_event();
          check.require_planned(job);
        };
        Journal journal(PartsFolder::journal_in(plan["folder"].get<std::string>(), fresh[first + done]));
        job.keep_to({fresh[first + done], plan["count"]});
        auto const report = job.run_part(journal, of_part);
        work.interrupted = report.interrupted;
        work.memory = report.memory;
        work.rank.events += report.events;
        work.rank.threads = report.execution.threads;
        work.rank.devices.clear();
        for (auto const device : report.execution.devices) work.rank.devices.push_back(device.index());
        work.events_by_device.resize(report.events_by_device.size());
        std::ranges::transform(work.events_by_device, report.events_by_device, work.events_by_device.begin(),
                               std::plus());
      }
      return work;
    }

    std::vector<RankReport> exchange_reports(Ranks& ranks, RankReport const& mine) {
      std::vector<RankReport> reports;
      for (auto const& sent : exchange_json(ranks, {mine.host, mine.cpus, mine.devices, mine.threads, mine.events})) {
        reports.push_back({sent[0], sent[1], sent[2], sent[3], sent[4]});
      }
      return reports;
    }
  }  // namespace

  std::optional<Report> run_in_parts(Configuration const& configuration, JobObserver const& observer, Ranks& ranks,
                                     bool resumes) {
    auto const placement = place_rank(ranks);
    // The others wait while rank 0 checks the job, so that a mistake is reported once.
    std::optional<PreparedJob> whole;
    std::optional<PartsFolder> folder;
    JobIdentity identity;
    Json planned;
    if (ranks.rank() == 0) {
      auto& job = whole.emplace(configuration, placement.share);
      job.keep_to({});  // Refuses a source that cannot.
      auto const stamps = local_stamps(job.graph());
      identity = identify(job.graph());
      planned =
          plan_of(job, identity, stamps, folder.emplace(job, identity, parts_per_rank * placement.ranks, resumes));
      if (observer.on_start) observer.on_start(job.execution());
    }
    auto const start = Clock::now();
    auto const plan = exchange_json(ranks, planned).front();

    auto work = run_own_parts(configuration, observer, plan, {ranks.rank(), placement.ranks}, placement.share);
    Report report;
    report.interrupted = work.interrupted;
    if (!work.interrupted) {
      auto reports = exchange_reports(ranks, work.rank);
      ranks.leave();
      if (!whole || !folder) return std::nullopt;
      // The parts go only once the outputs are on the disk.
      Publication publication(true);
      report = whole->gather(folder->parts(), identity, publication);
      report.ranks = std::move(reports);
      report.parts = folder->parts().size();
      report.parts_resumed = report.parts - plan["fresh"].size();
      report.memory = work.memory.empty() ? report.execution.memory : work.memory;
      report.events_by_device = std::move(work.events_by_device);
      report.events_by_device.resize(report.execution.devices.size());
      report.seconds = std::chrono::duration<double>(Clock::now() - start).count();
      if (!report.interrupted) {
        if (observer.on_success) observer.on_success(report, publication);
        publication.commit();
        folder->remove();
      }
    }
    report.parts_folder = plan["folder"];
    return report;
  }
}  // namespace sluice::detail
