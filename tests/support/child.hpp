/// @file
/// Runs code in a child process that is short of memory or of disk.
#pragma once

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <fstream>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace test {

enum class Hardship : std::uint8_t {
  kLittleMemory,  ///< 32 MiB more than the process has. ASan's own reservations so do not count.
  kFullDisk,      ///< Writing past a file's tenth byte fails.
  kKilled,        ///< Writing past a file's tenth byte kills the process, with no cleaning up.
};

inline void impose(Hardship hardship) {
  const auto cap = [](auto resource, rlim_t most) {
    const rlimit limit{most, most};
    if (setrlimit(resource, &limit) != 0) {
      throw std::runtime_error("a resource cannot be limited");
    }
  };
  cap(RLIMIT_CORE, 0);
  if (hardship != Hardship::kLittleMemory) {
    std::signal(SIGXFSZ, hardship == Hardship::kFullDisk ? SIG_IGN : SIG_DFL);
    cap(RLIMIT_FSIZE, 10);
  } else if (rlim_t pages = 0; std::ifstream("/proc/self/statm") >> pages) {
    cap(RLIMIT_AS, pages * static_cast<rlim_t>(getpagesize()) + (rlim_t{32} << 20U));
  }
}

/// What the child printed or threw, followed by "[exit N]" or "[killed]". If `body` throws, N is 1.
inline std::string in_child(Hardship hardship, const std::function<void()>& body) {
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) {
    throw std::runtime_error("a child process cannot be started");
  }
  if (child == 0) {
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    try {
      impose(hardship);
      body();
    } catch (const std::exception& error) {
      const std::string message = error.what();
      _exit(write(ends[1], message.data(), message.size()) < 0 ? 2 : 1);
    }
    _exit(0);
  }
  close(ends[1]);
  std::string text;
  for (char c = 0; read(ends[0], &c, 1) == 1;) {
    text += c;
  }
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  return text +
         (WIFEXITED(status) ? "[exit " + std::to_string(WEXITSTATUS(status)) + "]" : "[killed]");
}

/// The same for a program, whose path is the first word.
inline std::string program_in_child(Hardship hardship, std::vector<std::string> words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);
  return in_child(hardship, [&] {
    execv(arguments.front(), arguments.data());
    throw std::runtime_error("cannot run " + words.front());
  });
}

}  // namespace test
