/// @file
/// The child sends its result through a pipe, after its size.
#include "support/hdf5/apart.hpp"

#ifndef _WIN32
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>
#endif

namespace support {

#ifdef _WIN32

std::optional<std::string> run_apart(const std::function<std::string()>& work,
                                     std::size_t /*seconds*/) {
  return work();
}

std::shared_ptr<void> blame_crashes(const std::string& /*message*/) {
  return {};
}

#else

namespace {

constexpr std::array kFaults{SIGSEGV, SIGBUS, SIGABRT, SIGFPE};

std::string crash_message;

/// Handles the faults for as long as it lives.
class FaultHandlers {
 public:
  FaultHandlers() {
    struct sigaction action{};
    action.sa_handler = [](int) {
      [[maybe_unused]] const auto written = write(2, crash_message.data(), crash_message.size());
      _exit(2);
    };
    for (std::size_t i = 0; i < kFaults.size(); ++i) {
      sigaction(kFaults.at(i), &action, &earlier_.at(i));
    }
  }
  FaultHandlers(const FaultHandlers&) = delete;
  FaultHandlers& operator=(const FaultHandlers&) = delete;
  ~FaultHandlers() {
    for (std::size_t i = 0; i < kFaults.size(); ++i) {
      sigaction(kFaults.at(i), &earlier_.at(i), nullptr);
    }
  }

 private:
  std::array<struct sigaction, kFaults.size()> earlier_{};
};

[[noreturn]] void work_in_child(const std::function<std::string()>& work, std::size_t seconds,
                                int pipe_end) {
  for (const int fault : kFaults) {
    std::signal(fault, [](int) { _exit(1); });
  }
  const rlimit limit{.rlim_cur = seconds, .rlim_max = seconds};
  setrlimit(RLIMIT_CPU, &limit);
  try {
    const std::string result = work();
    const std::size_t size = result.size();
    std::FILE* const to = fdopen(pipe_end, "w");
    std::fwrite(&size, sizeof size, 1, to);
    std::fwrite(result.data(), 1, size, to);
    _exit(std::fflush(to));
  } catch (...) {
    _exit(1);
  }
}

}  // namespace

std::optional<std::string> run_apart(const std::function<std::string()>& work,
                                     std::size_t seconds) {
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  }
  if (child == 0) {
    close(ends[0]);
    work_in_child(work, seconds, ends[1]);
  }
  close(ends[1]);
  std::FILE* const from = fdopen(ends[0], "r");
  std::size_t size = 0;
  const bool started = std::fread(&size, sizeof size, 1, from) == 1;
  std::string result(started ? size : 0, '\0');
  const bool whole = started && std::fread(result.data(), 1, size, from) == size;
  std::fclose(from);
  waitpid(child, nullptr, 0);
  return whole ? std::optional(result) : std::nullopt;
}

std::shared_ptr<void> blame_crashes(const std::string& message) {
  static std::weak_ptr<FaultHandlers> installed;
  crash_message = message + '\n';
  std::shared_ptr<FaultHandlers> handlers = installed.lock();
  installed = handlers = handlers ? handlers : std::make_shared<FaultHandlers>();
  return handlers;
}

#endif

}  // namespace support
