#include "support/cache.h"

#include <catch2/catch.hpp>

#include "tests/toolchain/workspace.h"

namespace gpuadvise::testing {
namespace {

namespace fs = std::filesystem;

struct Stored {
  Workspace work;
  std::string folder = work.file("cache");
  std::string header = work.write("src/a.h", "one");
  Dependencies dependencies{{header}, {work.file("src/b.h"), work.file("gen/deep/c.h")}};

  Stored() { REQUIRE(Cache(folder).store({"key"}, "result", dependencies)); }
  bool hit() const { return Cache(folder).find({"key"}).has_value(); }
};

TEST_CASE_METHOD(Stored, "an entry is served under its own key only") {
  const auto entry = Cache(folder).find({"key"});
  REQUIRE(entry);
  CHECK(readFile(entry->path) == "result");
  CHECK(entry->dependencies.read == dependencies.read);
  CHECK_FALSE(Cache(folder).find({"k", "ey"}));
  CHECK_FALSE(Cache("").find({"key"}));
}

TEST_CASE_METHOD(Stored, "contents decide, not times") {
  const auto before = fs::last_write_time(header);
  work.write("src/a.h", "one");
  CHECK(hit());
  work.write("src/a.h", "two");
  fs::last_write_time(header, before);
  CHECK_FALSE(hit());
  fs::remove(header);
  CHECK_FALSE(hit());
}

TEST_CASE_METHOD(Stored, "a file that was absent ends the entry by appearing") {
  work.write("src/unrelated.h", "");
  CHECK(hit());
  work.write(GENERATE("src/b.h", "gen/deep/c.h"), "");
  CHECK_FALSE(hit());
}

TEST_CASE_METHOD(Stored, "the stamps of old files still notice a change") {
  std::this_thread::sleep_for(std::chrono::milliseconds(1100));
  REQUIRE(Cache(folder).store({"key"}, "result", dependencies));
  CHECK(hit());
  fs::remove(work.write("src/b.h", ""));
  CHECK(hit());
  work.write("src/b.h", "");
  CHECK_FALSE(hit());
  fs::remove(work.file("src/b.h"));
  const auto before = fs::last_write_time(header);
  work.write("src/a.h", "two");
  fs::last_write_time(header, before);
  CHECK_FALSE(hit());
}

TEST_CASE_METHOD(Stored, "nothing is stored for a file that changed during the run") {
  const Cache cache(folder);
  work.write(GENERATE("src/a.h", "src/b.h"), "two");
  CHECK_FALSE(cache.store({"key"}, "of the old contents", dependencies));
  CHECK_FALSE(hit());
}

TEST_CASE_METHOD(Stored, "a damaged entry is a miss, and is replaced") {
  const std::string suffix = GENERATE(".data", ".manifest");
  const bool truncate = GENERATE(true, false);
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() != suffix) continue;
    std::string bytes = readFile(entry.path());
    truncate ? bytes.resize(bytes.size() / 2) : void(bytes.back() ^= 1);
    writeFile(entry.path(), bytes);
  }
  CHECK_FALSE(hit());
  CHECK(Cache(folder).store({"key"}, "result", dependencies));
  CHECK(hit());
}

TEST_CASE_METHOD(Stored, "a folder that cannot be written is no error") {
  const Cache cache(header + "/below-a-file");
  CHECK_FALSE(cache.store({"key"}, "result", dependencies));
  CHECK_FALSE(cache.find({"key"}));
}

TEST_CASE_METHOD(Stored, "the cache stays within its size, and removes only its own files") {
  const ScopedVariable limit("GPUADVISE_CACHE_MEGABYTES", "1");
  const std::string stranger = work.write("cache/notes.txt", "mine");
  for (char c = 'a'; c < 'm'; ++c) REQUIRE(Cache(folder).store({{c}}, std::string(300'000, c), {}));
  std::uintmax_t total = 0;
  for (const auto& entry : fs::directory_iterator(folder)) total += entry.file_size();
  CHECK(total <= 1 << 20);
  CHECK(Cache(folder).find({"l"}));
  CHECK(isFile(stranger));
}

TEST_CASE_METHOD(Stored, "parallel writers of one key never show a mixture") {
  std::atomic<int> whole = 0;
  {
    std::vector<std::jthread> threads;
    for (const char c : {'a', 'b', 'c', 'd'}) {
      threads.emplace_back([&, c] {
        for (int round = 0; round < 20; ++round) {
          Cache(folder).store({"shared"}, std::string(50'000, c), dependencies);
          const auto entry = Cache(folder).find({"shared"});
          const std::string bytes = entry ? readFile(entry->path) : "?";
          whole += bytes == std::string(50'000, bytes[0]) ? 1 : 0;
        }
      });
    }
  }
  CHECK(whole == 80);
}

}  // namespace
}  // namespace gpuadvise::testing
