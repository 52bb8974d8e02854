#include "support/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <llvm/Support/Program.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <future>

#include "support/error.h"
#include "support/files.h"

// LLVM's ExecuteAndWait has no working directory or process group, and its timeout uses a process-wide alarm.
namespace gpuadvise {
namespace {

/// A file in memory that takes a stream of the child. Unlike a pipe, it never fills.
class Capture {
 public:
  Capture() : descriptor_(memfd_create("output", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw Error(fmt::format("cannot capture a program's output: {}", std::strerror(errno)));
  }
  ~Capture() { close(descriptor_); }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  int descriptor() const { return descriptor_; }

  std::string text() const {
    std::string bytes(std::max<off_t>(lseek(descriptor_, 0, SEEK_END), 0), '\0');
    bytes.resize(std::max<ssize_t>(pread(descriptor_, bytes.data(), bytes.size(), 0), 0));
    return bytes;
  }

 private:
  int descriptor_;
};

std::vector<std::string> environmentFor(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!command.environment.contains(llvm::StringRef(*entry).split('=').first.str())) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : command.environment) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const Command& command, int output, int errors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!command.inheritInput) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  if (!command.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (command.ownProcessGroup) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = environmentFor(command);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.at(0).c_str(), &actions, &attributes, pointersTo(arguments).data(),
                                 pointersTo(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error(fmt::format("cannot run '{}': {}", arguments[0], std::strerror(error)));
  return child;
}

int waitFor(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

std::string ProcessResult::ending() const {
  if (timedOut) return "ran out of time";
  if (signal != 0) return fmt::format("was ended by signal {} ({})", signal, strsignal(signal));
  return fmt::format("exited with status {}", exitCode);
}

ProcessResult resultOfStatus(int status) {
  if (WIFSIGNALED(status)) return {.exitCode = 128 + WTERMSIG(status), .signal = WTERMSIG(status)};
  return {.exitCode = WEXITSTATUS(status)};
}

ProcessResult runProcess(const Command& command) {
  const InterruptDelay delay;
  const Capture output;
  const Capture errors;
  const pid_t child = command.forwardOutput ? spawn(command, STDERR_FILENO, STDERR_FILENO)
                                            : spawn(command, output.descriptor(), errors.descriptor());
  const pid_t victim = command.ownProcessGroup ? -child : child;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(command.timeoutSeconds);
  std::future<int> status = std::async(std::launch::async, waitFor, child);
  bool timedOut = false;
  try {
    while (status.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
      throwIfInterrupted();
      timedOut = command.timeoutSeconds > 0 && std::chrono::steady_clock::now() > deadline;
      if (timedOut) kill(victim, SIGKILL);
    }
  } catch (const Interrupted&) {
    kill(victim, SIGKILL);
    throw;
  }
  throwIfInterrupted();

  ProcessResult result = resultOfStatus(status.get());
  result.timedOut = timedOut && !result.succeeded();
  result.output = output.text();
  result.errors = errors.text();
  return result;
}

std::string findProgram(const std::string& name) {
  const auto found = llvm::sys::findProgramByName(name);
  return found && isFile(*found) ? absolutePath(*found) : "";
}

}  // namespace gpuadvise
