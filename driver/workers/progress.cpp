#include "driver/workers/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>

#include "report/formats/escape.h"
#include "support/files.h"

namespace gpuadvise::cli {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";
constexpr std::size_t kBarWidth = 24;

int terminalWidth() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

bool isCapableTerminal(int descriptor) { return isatty(descriptor) != 0 && environmentValue("TERM") != "dumb"; }

Progress::Progress(std::size_t total) : total_(total), visible_(isCapableTerminal(STDERR_FILENO)) {}

Progress::~Progress() {
  if (!shown_.empty()) std::cerr << kClearLine;
}

void Progress::show(std::size_t done, const std::string& path) {
  if (!visible_) return;
  const std::string line = fmt::format("[{:<{}}] {}/{} {}", std::string(done * kBarWidth / total_, '='), kBarWidth,
                                       done, total_, output::printable(path.substr(path.rfind('/') + 1)));
  if (line == shown_) return;
  shown_ = line;
  std::cerr << kClearLine + output::sliceColumns(line, 0, terminalWidth() - 1);
}

}  // namespace gpuadvise::cli
