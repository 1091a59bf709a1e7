#pragma once

namespace sluice::cli {
  /// Has Ctrl-C and SIGTERM interrupt the job. A closed pipe and a limit on file sizes then fail a write with an error,
  /// so that the job can clean up after itself.
  void handle_signals();

  /// Whether a write has failed because the reader of standard output has gone, as `head` does.
  bool has_lost_reader();

  /// Ends the process without a word, as other commands do when that happens.
  [[noreturn]] void end_by_sigpipe();
}  // namespace sluice::cli
