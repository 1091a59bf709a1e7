#include "HeterogeneousCore/Framework/interface/RecordSource.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>
#include <random>
#include <thread>

#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "test/plugins/IO/Scratch.h"
#include "test/support/Backends.h"

namespace sluice::test {
  namespace {
    SLUICE_TABLE(Letters, (std::uint8_t, letter));

    using io::test::Scratch;
    using Bytes = std::span<std::byte const>;

    struct Head {
      std::uint32_t length;
      std::uint32_t run;
      std::uint32_t number;
    };

    constexpr std::string_view magic = "RECS";

    std::string_view text_of(Bytes bytes) { return {reinterpret_cast<char const*>(bytes.data()), bytes.size()}; }

    Head head_of(Bytes bytes) {
      Head head{};
      std::memcpy(&head, bytes.data(), sizeof head);
      return head;
    }

    std::string bytes_of(Head head) { return {reinterpret_cast<char const*>(&head), sizeof head}; }

    std::string record(std::uint32_t run, std::uint32_t number, std::string const& text) {
      return bytes_of({static_cast<std::uint32_t>(sizeof(Head) + text.size()), run, number}) + text;
    }

    struct LetterSource : RecordSource {
      HostOutput<Letters> letters{this, "letters"};

      void make(Bytes text, SourceContext& ctx) const {
        auto const out = ctx.make(letters, static_cast<Index>(text.size()));
        for (Index i = 0; i < out.size(); ++i) out.letter[i] = static_cast<std::uint8_t>(text[i]);
      }
    };

    /// A file is `magic` and then records, each a `Head` and text.
    struct SizedRecords : LetterSource {
      std::optional<std::size_t> cut_header(Bytes bytes) override {
        if (bytes.size() < magic.size()) return std::nullopt;
        if (!text_of(bytes).starts_with(magic)) throw Error("this is another format");
        return magic.size();
      }

      std::optional<std::size_t> cut(Bytes bytes) override {
        if (bytes.size() < sizeof(Head)) return std::nullopt;
        if (head_of(bytes).run == 0) throw std::runtime_error("there is no run 0");
        return head_of(bytes).length;
      }

      void unpack(Bytes bytes, SourceContext& ctx) const override {
        ctx.set_run(head_of(bytes).run);
        ctx.set_number(head_of(bytes).number);
        if (text_of(bytes).ends_with("bad")) throw Error("its text is bad");
        make(bytes.subspan(sizeof(Head)), ctx);
      }
    };

    struct LineRecords : LetterSource {
      std::optional<std::size_t> cut(Bytes bytes) override {
        auto const end = text_of(bytes).find('\n');
        return end == std::string_view::npos ? std::nullopt : std::optional(end + 1);
      }

      void unpack(Bytes line, SourceContext& ctx) const override { make(line.first(line.size() - 1), ctx); }
    };

    std::string letter_log;
    std::atomic<std::size_t> logged_events;

    /// Writes a line RUN/NUMBER:TEXT for each event.
    struct LetterLog : Writer {
      HostInput<Letters> input{this, "input", "Letters"};

      void format(ScopedContext const& ctx, std::string& bytes) const override {
        auto const in = ctx.get(input);
        bytes += fmt::format("{}/{}:", ctx.event().run, ctx.event().number);
        for (Index i = 0; i < in.size(); ++i) bytes += static_cast<char>(in.letter[i]);
        bytes += '\n';
      }

      void commit(std::string_view bytes) override {
        letter_log += bytes;
        logged_events += std::ranges::count(bytes, '\n');
      }
    };

    SLUICE_MODULE(SizedRecords, "Reads records that state their length");
    SLUICE_MODULE(LineRecords, "Reads lines as records");
    SLUICE_MODULE(LetterLog, "Logs letters");

    struct RecordJob {
      Backend backend;
      std::string type = "SizedRecords";
      std::map<std::string, std::string> settings = {};
      std::vector<detail::Progress> batches = {};

      /// The log, and then the error if there is one.
      std::string run(std::vector<std::string> const& paths) {
        auto configuration =
            detail::Configuration::from_text("modules.log = {type = 'LetterLog', input = 'source'}\n[source]", "test");
        configuration.set("source.type", type, "test");
        configuration.set("job.backend", name_of(backend), "test");
        for (auto const& [key, value] : settings) configuration.set(key, value, "test");
        configuration.inputs = paths;
        detail::JobObserver observer;
        observer.on_progress = [&](detail::Progress const& progress) { batches.push_back(progress); };
        letter_log.clear();
        try {
          detail::run_job(configuration, observer);
        } catch (Error const& error) {
          letter_log += error.what();
        }
        return letter_log;
      }

      std::vector<std::uint64_t> events_after_each_batch() const {
        std::vector<std::uint64_t> events(batches.size());
        std::ranges::transform(batches, events.begin(), &detail::Progress::events);
        return events;
      }
    };

    /// A job that reads a FIFO, on a thread of its own.
    class PipedJob {
     public:
      explicit PipedJob(RecordJob const& job) : job_(job) {
        auto const path = scratch_.path("pipe");
        REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
        logged_events = 0;
        result_ = std::async(std::launch::async, [this, path] { return job_.run({path}); });
        pipe_ = FileDescriptor(::open(path.c_str(), O_WRONLY));
      }
      ~PipedJob() { detail::set_interrupted(false); }

      /// Returns once the job has taken the bytes.
      void send(std::string_view bytes) {
        REQUIRE(::write(pipe_.number(), bytes.data(), bytes.size()) == std::ssize(bytes));
        for (int unread = 1; unread > 0; std::this_thread::yield()) ::ioctl(pipe_.number(), FIONREAD, &unread);
      }

      void close() { pipe_.close(); }
      std::string result() { return result_.get(); }

     private:
      Scratch scratch_;
      RecordJob job_;
      std::future<std::string> result_;
      FileDescriptor pipe_;
    };

    void await_events(std::size_t count) {
      while (logged_events < count) std::this_thread::yield();
    }

    std::string const two_records = std::string(magic) + record(7, 1, "ab") + record(7, 2, "");
    std::string const two_lines = "7/1:ab\n7/2:\n";
  }  // namespace

  TEST_CASE("records of any length arrive whole and in order, from several files", "[records]") {
    FOR_EACH_BACKEND;
    bool const sized = GENERATE(true, false);
    auto const seed = GENERATE(1U, 2U);
    std::mt19937 random(seed);
    Scratch const scratch;
    std::vector<std::string> paths;
    std::string expected;
    std::uint32_t number = 0;
    for (auto const records : {70, 0, 30}) {
      std::string bytes(sized ? magic : "");
      for (int i = 0; i < records; ++i, ++number) {
        std::string text(random() % (std::size_t{1} << random() % 21), ' ');
        std::ranges::generate(text, [&, letter = random()]() mutable { return 'A' + letter++ % 23; });
        bytes += sized ? record(5, number, text) : text + '\n';
        expected += fmt::format("{}/{}:{}\n", sized ? 5 : 0, number, text);
      }
      paths.push_back(scratch.write(std::to_string(records), bytes));
    }
    RecordJob job{backend, sized ? "SizedRecords" : "LineRecords", {{"job.batch", seed == 1 ? "1" : "9"}}};
    CHECK((job.run(paths) == expected));
  }

  TEST_CASE("a batch of records keeps within its limits, and progress follows it", "[records]") {
    FOR_EACH_BACKEND;
    Scratch const scratch;
    auto const path = scratch.write("in", "a\nb\nc\nd\nlong line\ne\n");
    RecordJob job{backend, "LineRecords", {{"job.batch", "3"}, {"job.batch_bytes", "7"}, {"job.lanes", "1"}}};
    job.run({path});
    REQUIRE(job.events_after_each_batch() == std::vector<std::uint64_t>{3, 4, 5, 6});
    CHECK(job.batches[0].fraction == 0.3);
    CHECK(job.batches[2].fraction == 0.9);
    CHECK(job.batches[3].fraction == 1);
  }

  TEST_CASE("a damaged file gives its earlier records, and then the place and the cause", "[records]") {
    FOR_EACH_BACKEND;
    auto const [rest, cause] = GENERATE(table<std::string, std::string>({
        {"x", "the file ends inside a record, after 1 byte"},
        {record(7, 3, "abc").substr(0, 14), "the file ends inside a record, after 14 of its 15 bytes"},
        {bytes_of({0, 7, 3}), "the record has a length of 0"},
        {bytes_of({4'000'000'000, 7, 3}), "the record has 4000000000 bytes, past the limit of 268435456 bytes"},
        {record(0, 3, ""), "there is no run 0"},
    }));
    Scratch const scratch;
    auto const path = scratch.write("in", two_records + rest);
    CHECK_THAT(RecordJob{backend}.run({path}), Catch::Matchers::StartsWith(fmt::format(
                                                   "{}module 'source': {}: at byte 30: {}", two_lines, path, cause)));
    CHECK(RecordJob{backend, "SizedRecords", {{"job.events", "2"}}}.run({path}) == two_lines);
  }

  TEST_CASE("a record source names what is wrong with its files", "[records]") {
    FOR_EACH_BACKEND;
    Scratch const scratch;
    RecordJob job{backend};
    CHECK_THAT(job.run({scratch.write("in", "")}), mentions("in: at byte 0: the file ends inside a header"));
    CHECK_THAT(job.run({scratch.write("in", "PAR1")}), mentions("in: at byte 0: this is another format"));
    CHECK_THAT(job.run({scratch.write("in", two_records + record(7, 3, "bad"))}),
               mentions("/in): the record at byte 30: its text is bad"));
    CHECK_THAT(job.run({scratch.path("absent")}), mentions("absent: cannot open"));
    CHECK_THAT(job.run({}), mentions("there is no input"));
    CHECK_THAT(job.run({"-", "-"}), mentions("only once"));
  }

  TEST_CASE("a record without an end is refused at the limit", "[records]") {
    FOR_EACH_BACKEND;
    RecordJob job{backend, "LineRecords", {{"source.max_record_bytes", "1000000"}}};
    CHECK_THAT(job.run({"/dev/zero"}), mentions("at byte 0: the record has no end within the limit of 1000000 bytes"));
  }

  TEST_CASE("bytes that trickle through a pipe give each record as soon as it is whole", "[records]") {
    FOR_EACH_BACKEND;
    PipedJob job({backend, "SizedRecords", {{"job.threads", GENERATE("1", "3")}}});
    for (char const byte : two_records) job.send({&byte, 1});
    await_events(2);
    job.send(record(8, 1, "c") + record(8, 2, "de").substr(0, 13));
    await_events(3);
    job.send("e");
    job.close();
    CHECK(job.result() == two_lines + "8/1:c\n8/2:de\n");
  }

  TEST_CASE("an interrupt ends the wait for a record, and half of one is no error", "[records]") {
    FOR_EACH_BACKEND;
    PipedJob job({backend});
    job.send(two_records + record(7, 3, "abc").substr(0, 13));
    await_events(2);
    detail::set_interrupted(true);
    if (GENERATE(false, true)) job.close();
    CHECK(job.result() == two_lines);
  }
}  // namespace sluice::test
