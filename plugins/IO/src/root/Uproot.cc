#include "plugins/IO/src/root/Uproot.h"

#include <arrow/buffer.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <span>

#include "plugins/IO/src/arrow/Checked.h"
#include "plugins/IO/src/root/RootFiles.h"

namespace sluice::io {
  namespace {
    constexpr char const* uproot_interpreter_variable = "SLUICE_PYTHON";
    constexpr char const* uproot_script_variable = "SLUICE_ROOT_SCRIPT";
    constexpr int uproot_output_descriptor = 3;
  }  // namespace

  void require_uproot() {
    if (std::getenv(uproot_interpreter_variable) && std::getenv(uproot_script_variable)) return;
    throw ConfigError(
        "ROOT files are read and written through uproot, in Sluice's Python package; install that (pip install "
        "sluice-gpu, or pip install . in the source folder) and use the command `sluice` that comes with it");
  }

  Uproot::Uproot(int output) {
    require_uproot();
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
    if (output >= 0) posix_spawn_file_actions_adddup2(&actions, output, uproot_output_descriptor);
    // In a group of its own it outlives a Ctrl-C, and can end the file. It goes when the socket closes.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    std::string safe_path = "-P";
    std::array<char*, 4> const words{std::getenv(uproot_interpreter_variable), safe_path.data(),
                                     std::getenv(uproot_script_variable)};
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

  void Uproot::send(nlohmann::json request, arrow::BufferVector const& buffers) {
    request["buffers"] = buffers.size();
    auto const text = request.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    send_buffer(text.data(), text.size());
    for (auto const& buffer : buffers) send_buffer(buffer->data(), buffer->size());
  }

  nlohmann::json Uproot::receive(arrow::BufferVector* buffers) {
    auto answer = nlohmann::json::parse(std::string_view(*receive_buffer()));
    if (answer.contains("error")) throw Error("{}", answer["error"].get<std::string>());
    arrow::BufferVector received(answer["buffers"].get<std::size_t>());
    for (auto& buffer : received) buffer = receive_buffer();
    if (buffers) *buffers = std::move(received);
    return answer;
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

  std::shared_ptr<arrow::Buffer> Uproot::receive_buffer() {
    std::int64_t size = 0;
    receive_bytes(&size, sizeof size);
    auto buffer = arrow::AllocateBuffer(size);
    if (!buffer.ok()) socket_.close();  // what is left of this answer would pass for the next one
    check(buffer.status());
    receive_bytes((*buffer)->mutable_data(), size);
    return std::move(*buffer);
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
