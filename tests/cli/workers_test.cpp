#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <fstream>
#include <iostream>

#include "support/process.h"
#include "tests/cli/harness.h"

namespace gpuadvise::testing {
namespace {

using Catch::Contains;

/// Starts a program that leaves a temporary file, writes its process id to "pid", and hangs.
void hang() { runProcess({.arguments = {"sh", "-c", "mktemp; echo $$ > draft; mv draft pid; exec sleep 600"}}); }

bool hungProgramIsGone() {
  std::string status;
  std::getline(std::ifstream("/proc/" + std::to_string(std::stoi(readFile("pid"))) + "/stat"), status);
  return status.empty() || status.find(") Z") != std::string::npos;
}

struct Troubled : FakeProject {
  /// Makes the analyser do `trouble` first, on bad.cu.
  void inject(const std::function<void(const Job&)>& trouble) {
    write("bad.cu", "slow");
    write("good.cu", "slow");
    engine.checkFile = [trouble, check = engine.checkFile](const Job& job) {
      if (job.path.ends_with("bad.cu")) trouble(job);
      return check(job);
    };
  }

  std::string scratch = std::filesystem::create_directory(file("tmp")) ? file("tmp") : "";
  ScopedVariable temporary{"TMPDIR", scratch};
};

TEST_CASE_METHOD(Troubled, "a crash costs that one file, after a second try without Clang") {
  const bool always = GENERATE(false, true);
  inject([&](const Job& job) {
    if (job.skipClang && !always) return;
    std::cerr << "LLVM ERROR: no such target\n";
    std::raise(SIGKILL);
  });
  for (int round = 0; round < 2; ++round) {
    const Outcome outcome = run("bad.cu good.cu --format json");
    const Report report = outcome.report();
    CHECK(outcome.status == 2);
    CHECK(report.files.at(0).status == (always ? FileStatus::Failed : FileStatus::Partial));
    CHECK_THAT(report.files[0].reason, Contains("signal 9") && Contains("no such target"));
    CHECK(report.files.at(1).status == FileStatus::Analyzed);
    CHECK(report.findings.size() == (always ? 1 : 2));
  }
  CHECK(run("bad.cu --allow-partial").status == (always ? 2 : 1));
}

TEST_CASE_METHOD(Troubled, "a hang ends at the time limit, with all that it started") {
  inject([](const Job&) { hang(); });
  CHECK_THAT(run("bad.cu --fast --timeout 1").log, Contains("took more than 1 second (--timeout)"));
  CHECK(hungProgramIsGone());
  CHECK(std::filesystem::is_empty(scratch));
}

TEST_CASE_METHOD(Troubled, "runaway memory ends at its limit") {
  inject([](const Job&) {
    const std::vector<char> hoard(400 << 20, 1);
    sleep(600 * hoard.back());
  });
  CHECK_THAT(run("bad.cu --fast --max-memory 300").log, Contains("took more than 300 MB of memory"));
}

TEST_CASE_METHOD(Troubled, "a signal leaves no process, temporary file or output") {
  const int signal = GENERATE(SIGINT, SIGTERM, SIGKILL);
  inject([](const Job&) { hang(); });
  write("report.txt", "old");
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGINT, SIG_DFL);
    std::signal(SIGTERM, SIG_DFL);
    _exit(run("bad.cu good.cu -o report.txt").status);
  }
  const auto eventually = [](const std::function<bool()>& done) {
    for (int tries = 0; tries < 3000 && !done(); ++tries) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return done();
  };
  CHECK(eventually([] { return isFile("pid"); }));
  kill(child, signal);
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(resultOfStatus(status).signal == signal);
  CHECK(eventually(hungProgramIsGone));
  CHECK(readFile("report.txt") == "old");
  if (signal != SIGKILL) CHECK(std::filesystem::is_empty(scratch));
}

TEST_CASE_METHOD(Troubled, "files run side by side, and are reported in a fixed order") {
  // The first file cannot finish before the second has started.
  engine.checkFile = [check = engine.checkFile](const Job& job) {
    if (job.path.ends_with("good.cu")) writeFile("started", "");
    return check(job);
  };
  inject([](const Job&) {
    while (!isFile("started")) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  });
  CHECK(findings("bad.cu good.cu -j 2 --timeout 60") ==
        std::vector<std::string>{"bad.cu:1 bank-conflict", "good.cu:1 bank-conflict"});
}

TEST_CASE_METHOD(Troubled, "an unchanged file starts no worker, and whatever bears on its result does") {
  inject([](const Job&) { std::ofstream("runs", std::ios::app) << 'x'; });
  write("h.cuh", "");
  write("bad.cu", "#include \"h.cuh\"");
  const auto ran = [&](const std::string& options = "") {
    std::filesystem::remove("runs");
    run("bad.cu " + options);
    return isFile("runs");
  };
  CHECK(ran());
  CHECK_FALSE(ran("--checks -bank-conflict --timeout 50 --format json"));
  for (const char* options : {"--no-cache", "-DA", "--arch sm_90", "--fast", "--assume n=1", "--max-steps 9"}) {
    CAPTURE(options);
    CHECK(ran(options));
  }
  write("h.cuh", "slow");
  CHECK(ran());
  write(".gpuadvise.yaml", "thresholds: {minimum_gain: 0.5}");
  CHECK(ran());
  CHECK_FALSE(ran());
  const ScopedVariable path("CPATH", "elsewhere");
  CHECK(ran());
}

TEST_CASE_METHOD(Troubled, "a file that is edited while it is analysed is not remembered") {
  write("a.cu", "fast");
  const cli::CheckFunction check = engine.checkFile;
  engine.checkFile = [&](const Job& job) {
    CheckedFile checked = check(job);
    writeFile(job.path, "slow");
    return checked;
  };
  CHECK(run("a.cu").status == 0);
  engine.checkFile = check;
  CHECK(run("a.cu").status == 1);
}

}  // namespace
}  // namespace gpuadvise::testing
