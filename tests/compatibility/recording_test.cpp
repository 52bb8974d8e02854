#include "runtime-validator/recording/recording.h"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <fstream>

using nlohmann::json;

TEST_CASE("a recording of b962205 opens whole") {
  const json stored =
      json::parse(std::ifstream(GPUADVISE_SOURCE_DIR "/tests/compatibility/b962205/recorded/recording.json"));
  REQUIRE(!stored.at("launches").empty());
  const json again = json::parse(gpuadvise::recordingToJson(gpuadvise::recordingFromJson(stored.dump())));
  for (const json& difference : json::diff(stored, again)) {
    INFO(difference.dump());
    CHECK(difference.at("op") == "add");
  }
}
