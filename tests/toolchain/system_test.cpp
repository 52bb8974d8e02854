#include <catch2/catch.hpp>
#include <csignal>

#include "support/process.h"
#include "tests/toolchain/workspace.h"

namespace gpuadvise::testing {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a process gets its folder and environment, and gives its streams and status") {
  const Workspace work;
  const ProcessResult result = runProcess({.arguments = {"sh", "-c", "pwd -P; echo \"$WORD $0\" >&2; exit 3", "$HOME"},
                                           .directory = work.path(),
                                           .environment = {{"WORD", "a b"}}});
  CHECK(result.output == realPath(work.path()) + '\n');
  CHECK(result.errors == "a b $HOME\n");
  CHECK(result.ending() == "exited with status 3");
}

TEST_CASE("a process that hangs, crashes or is missing") {
  CHECK(runProcess({.arguments = {"sleep", "100"}, .timeoutSeconds = 0.05}).timedOut);
  CHECK(runProcess({.arguments = {"sh", "-c", "kill -KILL $$"}}).signal == SIGKILL);
  CHECK_THROWS_WITH(runProcess({.arguments = {"/no/such/program"}}), Catch::Contains("cannot run '/no/such/program'"));
}

TEST_CASE("an atomic write keeps a link and its target's permissions, and leaves no draft") {
  const Workspace work;
  const std::string target = work.script("target", "");
  fs::create_symlink("target", work.file("link"));
  writeFileAtomically(work.file("link"), "new");
  CHECK(fs::is_symlink(work.file("link")));
  CHECK(readFile(target) == "new");
  CHECK(fs::status(target).permissions() == fs::perms::owner_all);
  CHECK(std::distance(fs::directory_iterator(work.path()), {}) == 2);
  CHECK_THROWS_WITH(writeFileAtomically(work.file("no/folder"), ""), Catch::Contains("No such file or directory"));
}

TEST_CASE("'..' after a symbolic link leads where the system would go") {
  const Workspace work;
  work.write("real/deep/a", "");
  fs::create_directory_symlink("real/deep", work.file("link"));
  CHECK(absolutePath("./link//a", work.path()) == work.file("link/a"));
  CHECK(absolutePath("link/../b", work.path()) == realPath(work.file("real/b")));
  CHECK(absolutePath("/../..") == "/");
}

}  // namespace
}  // namespace gpuadvise::testing
