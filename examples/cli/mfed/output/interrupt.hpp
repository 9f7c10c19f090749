/// @file
/// Ctrl-C. The program keeps no state, so it can stop at once unless it is writing a file.
#pragma once

namespace cli {

/// From now on SIGINT and SIGTERM print a message before they end the process.
void stop_on_interrupt();

bool errors_go_to_terminal();

/// While one lives, an interrupt waits. They do not nest.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();
};

}  // namespace cli
