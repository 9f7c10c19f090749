/// @file
/// The signal handler.
#include "mfed/output/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string_view>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace cli {
namespace {

constexpr int kStandardError = 2;

// The state is one of these, or the signal that is waiting.
constexpr int kFreeToStop = 0;
constexpr int kWritingFile = -1;
std::atomic<int> interrupt_state{kFreeToStop};

[[noreturn]] void stop_now(int signal) {
  constexpr std::string_view kMessage = "\nmfed: interrupted; no file was left half written\n";
  [[maybe_unused]] const auto written = ::write(kStandardError, kMessage.data(), kMessage.size());
  // A shell stops a loop only if the program died of the signal.
  static_cast<void>(std::signal(signal, SIG_DFL));
#ifndef _WIN32
  sigset_t blocked{};
  sigemptyset(&blocked);
  ::pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
#endif
  static_cast<void>(std::raise(signal));
  std::_Exit(128 + signal);
}

void on_interrupt(int signal) {
  // The handler may run on any thread, so it claims the state in the same step as it reads it.
  if (interrupt_state.exchange(signal) == kFreeToStop) {
    stop_now(signal);
  }
}

}  // namespace

void stop_on_interrupt() {
  for (const int signal : {SIGINT, SIGTERM}) {
    if (std::signal(signal, on_interrupt) == SIG_IGN) {
      static_cast<void>(std::signal(signal, SIG_IGN));  // As a background job expects.
    }
  }
}

bool errors_go_to_terminal() {
  return ::isatty(kStandardError) != 0;
}

Uninterrupted::Uninterrupted() {
  if (const int signal = interrupt_state.exchange(kWritingFile); signal > 0) {
    stop_now(signal);
  }
}

Uninterrupted::~Uninterrupted() {
  if (const int signal = interrupt_state.exchange(kFreeToStop); signal > 0) {
    stop_now(signal);
  }
}

}  // namespace cli
