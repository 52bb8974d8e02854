#include <catch2/catch.hpp>

#include "support/process.h"
#include "tests/formats/scene.h"

using namespace gpuadvise;
using Catch::Contains;
using test::Scene;

TEST_CASE("the page works in a browser") {
  Scene scene("<img src=x>\".cu");
  scene.finding().message = "</script><img src=x onerror=alert(1)>&amp;";
  scene.launch().accesses = {*scene.finding().access};
  scene.report.findings.push_back(
      {.rule = "bank-conflict",
       .severity = Severity::Note,
       .range = {{scene.file, 4, 3}},
       .kernel = "simulate",
       .access = Access{.space = Space::Shared, .bytesPerLane = 4, .sample = Scene::strided(0, 128)}});
  scene.write("report.html", scene.show(Format::Html));
  const std::string probe = scene.write("probe.html", readFile(GPUADVISE_SOURCE_DIR "/tests/formats/probe.html"));

  const std::string browser = findProgram("chromium");
  INFO("this test needs chromium on PATH; scripts/test installs it");
  REQUIRE_FALSE(browser.empty());
  // Chromium has no sandbox for root, which CI runs as. It opens these two files and resolves no host name.
  const ProcessResult result = runProcess(
      {.arguments = {browser, "--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files",
                     "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                     "--user-data-dir=" + scene.root + "/profile", "--dump-dom", "file://" + probe},
       .timeoutSeconds = 120,
       .ownProcessGroup = true});
  CAPTURE(result.errors);
  CHECK_THAT(result.output, Contains("message=true;foreign=0;mark=price[paths + p];lanes=32;sectors=9;conflicts=31;"
                                     "charts=4;cost=5;overflow=false;unticked=1;searched=1,0;followed=1;"));
}

TEST_CASE("the occupancy charts mark the present launch") {
  Scene scene;
  scene.kernel().resources.registers = 64;
  CHECK_THAT(scene.show(Format::Html), Contains("64 registers: 50%") && Contains("64 threads: 50%"));
}

TEST_CASE("a finding links to its own kernel, not to a namesake") {
  Scene scene;
  KernelReport namesake = scene.kernel();
  namesake.sourceFile = namesake.location.file = "other.cu";
  scene.report.kernels.insert(scene.report.kernels.begin(), namesake);
  CHECK_THAT(scene.show(Format::Html), Contains(R"(<a href="#kernel-2">simulate</a>)"));
}

TEST_CASE("a wasteful access is drawn beside its line, even without a finding") {
  Scene scene;
  scene.launch().accesses = {*scene.finding().access};
  scene.report.findings.clear();
  CHECK_THAT(scene.show(Format::Html), !Contains("One warp touches"));
  scene.launch().accesses[0].transactions = 3200;
  scene.launch().accesses[0].sample = Scene::strided(0, 64);
  CHECK_THAT(scene.show(Format::Html), Contains("One warp touches 32 sectors of 32 bytes. It uses 256 of their 1,024"));
}
