#pragma once

#include <exception>

namespace gpuadvise {

/// While one exists, SIGINT, SIGTERM and SIGHUP are only noted. The last one to go delivers the signal, so whatever
/// holds one, such as a temporary folder or a child process, is cleaned up before the program dies.
class InterruptDelay {
 public:
  InterruptDelay();
  ~InterruptDelay();
  InterruptDelay(const InterruptDelay&) = delete;
  InterruptDelay& operator=(const InterruptDelay&) = delete;
};

/// Unwinds the stack down to the outermost InterruptDelay.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

/// For loops that wait: throws Interrupted where a signal has been noted.
void throwIfInterrupted();

}  // namespace gpuadvise
