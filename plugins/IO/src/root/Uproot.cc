#include "plugins/IO/src/root/Uproot.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::io {
  namespace {
    constexpr char const* interpreter_variable = "SLUICE_PYTHON";
    constexpr char const* script_variable = "SLUICE_ROOT_SCRIPT";
    constexpr int output_descriptor = 3;

    struct Received {
      std::vector<std::int64_t> offsets;
      std::vector<char> bytes;
      std::vector<std::string_view> texts;
    };
  }  // namespace

  void Uproot::require() {
    if (std::getenv(interpreter_variable) && std::getenv(script_variable)) return;
    throw ConfigError(
        "ROOT files are read and written through uproot, in Sluice's Python package; install that (pip install "
        "sluice-gpu, or pip install . in the source folder) and use the command `sluice` that comes with it");
  }

  Uproot::Uproot(int output) {
    require();
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw Error("cannot start uproot: {}", system_failure());
    }
    socket_ = FileDescriptor(ends[0]);
    FileDescriptor const theirs(ends[1]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, theirs.number(), STDIN_FILENO);
    // Standard output may be the job's data.
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    if (output >= 0) posix_spawn_file_actions_adddup2(&actions, output, output_descriptor);
    // In a group of its own it outlives a Ctrl-C, and can end the file. It goes when the socket closes.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    std::string safe_path = "-P";
    std::array<char*, 4> const words{std::getenv(interpreter_variable), safe_path.data(), std::getenv(script_variable)};
    int const failure = posix_spawnp(&child_, words[0], &actions, &attributes, words.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) throw Error("cannot start {} for uproot: {}", words[0], std::generic_category().message(failure));
  }

  Uproot::~Uproot() {
    if (parent_ != ::getpid()) return;
    ::kill(child_, SIGKILL);
    while (::waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  bool Uproot::is_usable() const { return socket_.is_open() && parent_ == ::getpid(); }

  void Uproot::send(nlohmann::json const& request) {
    auto const text = request.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    send_buffer(text.data(), text.size());
  }

  void Uproot::send(Cells const& cells, std::size_t rows) {
    if (!cells.offsets.empty()) send_buffer(cells.offsets.data(), cells.offsets.size_bytes());
    if (cells.type != ColumnType::text) return send_buffer(cells.values, cells.start_of(rows) * size_of(cells.type));
    std::string bytes;
    std::vector<std::int64_t> starts{0};
    for (auto const text : std::span(static_cast<std::string_view const*>(cells.values), cells.start_of(rows))) {
      starts.push_back(std::ssize(bytes += text));
    }
    send_buffer(starts.data(), std::span(starts).size_bytes());
    send_buffer(bytes.data(), bytes.size());
  }

  nlohmann::json Uproot::receive() {
    auto answer = nlohmann::json::parse(receive_buffer<char>());
    if (answer.contains("error")) throw Error("{}", answer["error"].get<std::string>());
    return answer;
  }

  Cells Uproot::receive(StoredColumn const& column, std::size_t rows) {
    auto const held = std::make_shared<Received>();
    if (column.is_list) held->offsets = receive_buffer<std::int64_t>();
    auto const starts = column.type == ColumnType::text ? receive_buffer<std::int64_t>() : std::vector<std::int64_t>();
    held->bytes = receive_buffer<char>();
    for (std::size_t i = 1; i < starts.size(); ++i) {
      held->texts.emplace_back(held->bytes.data() + starts[i - 1], starts[i] - starts[i - 1]);
    }
    Cells cells{column.type, starts.empty() ? static_cast<void*>(held->bytes.data()) : held->texts.data(),
                held->offsets, held};
    auto const count = starts.empty() ? held->bytes.size() / size_of(column.type) : held->texts.size();
    if ((column.is_list && held->offsets.size() != rows + 1) || cells.start_of(rows) != count) fail();
    return cells;
  }

  void Uproot::send_buffer(void const* data, std::size_t size) {
    std::uint64_t const length = size;
    for (auto rest : {std::as_bytes(std::span(&length, 1)), std::span(static_cast<std::byte const*>(data), size)}) {
      while (!rest.empty()) {
        auto const count = ::send(socket_.number(), rest.data(), rest.size(), MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) fail();
        rest = rest.subspan(std::max<ssize_t>(count, 0));
      }
    }
  }

  template <class T>
  std::vector<T> Uproot::receive_buffer() {
    std::uint64_t size = 0;
    receive_bytes(&size, sizeof size);
    std::vector<T> buffer(size / sizeof(T));
    receive_bytes(buffer.data(), std::span(buffer).size_bytes());
    return buffer;
  }

  void Uproot::receive_bytes(void* data, std::size_t size) {
    for (std::span rest(static_cast<std::byte*>(data), size); !rest.empty();) {
      auto const count = ::recv(socket_.number(), rest.data(), rest.size(), 0);
      if (count == 0 || (count < 0 && errno != EINTR)) fail();
      rest = rest.subspan(std::max<ssize_t>(count, 0));
    }
  }

  void Uproot::fail() {
    socket_.close();
    throw Error("the Python process that runs uproot has failed");
  }
}  // namespace sluice::io
