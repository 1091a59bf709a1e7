#include "HeterogeneousCore/Utilities/src/Subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

namespace sluice::detail {
  namespace {
    constexpr std::size_t most_output_bytes = 1 << 16;
    constexpr int poll_milliseconds = 50;

    std::string_view name_in(std::string_view setting) { return setting.substr(0, setting.find('=')); }

    std::vector<char*> changed_environment(std::vector<std::string> const& changes) {
      std::vector<char*> settings;
      for (char** setting = environ; *setting; ++setting) {
        if (std::ranges::count(changes, name_in(*setting), name_in) == 0) settings.push_back(*setting);
      }
      for (auto const& change : changes) {
        if (name_in(change) != change) settings.push_back(const_cast<char*>(change.c_str()));
      }
      settings.push_back(nullptr);
      return settings;
    }

    std::string read_to_end(int pipe, pid_t child) {
      std::string output;
      std::array<char, 4096> block{};
      while (true) {
        if (interrupted()) {
          ::kill(child, SIGTERM);
          return output;
        }
        if (pollfd waited{pipe, POLLIN, 0}; ::poll(&waited, 1, poll_milliseconds) <= 0) continue;
        auto const count = ::read(pipe, block.data(), block.size());
        if (count == 0 || (count < 0 && errno != EINTR)) return output;
        if (count > 0 && output.size() < most_output_bytes) output.append(block.data(), count);
      }
    }
  }  // namespace

  std::optional<Finished> run_subprocess(std::vector<std::string> const& command,
                                         std::vector<std::string> const& environment) {
    std::vector<char*> arguments(command.size() + 1);
    std::ranges::transform(command, arguments.begin(),
                           [](auto const& word) { return const_cast<char*>(word.c_str()); });
    auto const settings = changed_environment(environment);

    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
    FileDescriptor const from_child(ends[0]);
    FileDescriptor to_parent(ends[1]);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, to_parent.number(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, to_parent.number(), STDERR_FILENO);
    // Standard input may be the job's data.
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t child = 0;
    int const failure = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), settings.data());
    posix_spawn_file_actions_destroy(&actions);
    to_parent.close();
    if (failure != 0) {
      errno = failure;
      return std::nullopt;
    }
    // In a process that ignores SIGCHLD there is no status to be had, and it stays 0.
    Finished finished{0, read_to_end(from_child.number(), child)};
    while (::waitpid(child, &finished.status, 0) < 0 && errno == EINTR) {
    }
    return finished;
  }
}  // namespace sluice::detail
