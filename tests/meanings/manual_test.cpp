#include <algorithm>
#include <bit>
#include <catch2/catch.hpp>
#include <cmath>

#include "bench/chip/kernel.h"
#include "tests/meanings/answers.h"

// What no recording covers, against the PTX manual's definitions.
using namespace gpuadvise;
using namespace gpuadvise::chip;

namespace {

float extremeOfThree(const ir::Form& form, std::vector<float> numbers) {
  for (float& number : numbers) {
    if (form.has("ftz") && std::fpclassify(number) == FP_SUBNORMAL) number = std::copysign(0.0F, number);
    if (form.has("abs")) number = std::abs(number);
  }
  const bool hasNan = std::erase_if(numbers, [](float number) { return std::isnan(number); }) > 0;
  if (numbers.empty() || (hasNan && form.has("NaN"))) return std::bit_cast<float>(0x7fff'ffff);
  std::ranges::sort(numbers, {}, [](float number) { return std::pair(number, !std::signbit(number)); });
  return form.opcode() == "min" ? numbers.front() : numbers.back();
}

}  // namespace

TEST_CASE("the forms that the H100 lacks follow the manual") {
  int checked = 0;
  for (const Trial& trial : allTrials()) {
    if (trial.form.row->since <= 90) continue;
    INFO(trial.name);
    // Any other needs a definition here, or a recording of a newer card.
    REQUIRE_THAT(trial.name, Catch::Matches("(min|max).*f32 T=TTT"));
    const Values inputs = inputsOf(trial);
    const std::vector<Answer> answers =
        runOnMachine(kernelOf(trial, "k", Output::AsAddress), trial.cases, inputs).at(0);
    for (int at = 0; at < trial.cases; ++at) {
      std::vector<float> numbers;
      for (const auto& column : inputs) numbers.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(column[at])));
      CAPTURE(at);
      REQUIRE(answers[at].bits == std::bit_cast<std::uint32_t>(extremeOfThree(trial.form, numbers)));
    }
    ++checked;
  }
  CHECK(checked == 16);
}

TEST_CASE("a guard keeps the old result and the old carry") {
  const std::string start = "mov.b32 %d, 5; setp.eq.u32 %p, %tid.x, 1;";
  CHECK(valueAfter(start + "@%p add.u32 %d, %d, 1;") == 5U);
  CHECK(valueAfter(start + "@!%p add.u32 %d, %d, 1;") == 6U);
  CHECK(valueAfter(start + "add.cc.u32 %a, -1, 1; @%p add.cc.u32 %a, 0, 0; addc.u32 %d, %d, 0;") == 6U);
  CHECK(valueAfter(start + "add.cc.u32 %a, -1, 1; @!%p add.cc.u32 %a, 0, 0; addc.u32 %d, %d, 0;") == 5U);
}

TEST_CASE("an instruction reads its sources before it sets a result") {
  CHECK(valueAfter("setp.eq.u32 %p, %tid.x, 0; setp.ne.and.u32 %p|%q, %tid.x, 0, %p; selp.b32 %d, 1, 0, %q;") == 1U);
  CHECK(valueAfter("mov.b32 %d, 0x03020100; prmt.b32 %d, %d, %d, 0x0123;") == 0x0001'0203U);
}

TEST_CASE("a result may be thrown away, and a vote negated") {
  CHECK(valueAfter("mov.b64 {_, %d}, 0x700000003;") == 7U);
  CHECK(valueAfter("elect.sync _|%p, -1; selp.b32 %d, 1, 0, %p;") == 1U);
  CHECK(valueAfter("setp.ne.u32 %p, %tid.x, 0; vote.sync.ballot.b32 %d, !%p, 1;") == 1U);
}
