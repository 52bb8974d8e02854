#include "support/interrupt.h"

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace gpuadvise {
namespace {

constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP};

std::atomic<int> noted = 0;
std::mutex mutex;
int delays = 0;
std::array<struct sigaction, kSignals.size()> previous;

void note(int signal) { noted = signal; }

}  // namespace

InterruptDelay::InterruptDelay() {
  const std::scoped_lock lock(mutex);
  if (delays++ > 0) return;
  struct sigaction action = {};
  action.sa_handler = note;
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &previous[i]);
    if (previous[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &action, nullptr);  // as under nohup
  }
}

InterruptDelay::~InterruptDelay() {
  const std::scoped_lock lock(mutex);
  if (--delays > 0) return;
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous[i], nullptr);
  if (const int signal = noted.exchange(0)) std::raise(signal);
}

void throwIfInterrupted() {
  if (noted != 0) throw Interrupted();
}

}  // namespace gpuadvise
