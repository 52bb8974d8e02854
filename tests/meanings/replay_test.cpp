#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <set>

#include "bench/chip/kernel.h"
#include "bench/chip/recording.h"
#include "support/error.h"
#include "tests/meanings/answers.h"
#include "tests/meanings/latitude.h"

using namespace gpuadvise;
using namespace gpuadvise::chip;

namespace {

constexpr int kH100 = 90;

const Recording& recording() {
  static const Recording kRecording = readRecording(GPUADVISE_SOURCE_DIR "/tests/meanings/h100.cbor.zst");
  return kRecording;
}

std::vector<Trial> trialsOfH100() {
  std::vector<Trial> trials = allTrials();
  std::erase_if(trials, [](const Trial& trial) { return trial.form.row->since > kH100; });
  return trials;
}

/// Compares the machine's answers with the card's.
class Judge {
 public:
  void add(const Case& sample, const Answer& answer) {
    if (!sample.takesPart() && !answer.isReached) return;
    ++results_;
    if (const std::string_view fault = faultOf(sample, answer); !fault.empty() && faults_++ < 3) {
      examples_ += fmt::format("\n  case {}, result {}: {}. From", sample.index, sample.result, fault);
      for (std::size_t source = 0; source < sample.inputs.size(); ++source)
        examples_ += fmt::format(" {:x}", sample.input(source));
      examples_ += fmt::format(" the card gives {:x}, the machine {:x}", sample.onCard, answer.bits.value_or(0));
    }
  }

  /// At least `share` of a trial's results must be known.
  void finish(const Trial& trial, double share) {
    if (faults_ > 0) FAIL_CHECK(trial.name << ": " << faults_ << " of " << results_ << " differ" << examples_);
    if (results_ == 0 || known_ < share * results_)
      FAIL_CHECK(trial.name << ": only " << known_ << " of " << results_ << " are known");
    results_ = known_ = faults_ = 0;
    examples_.clear();
  }

  std::map<std::string_view, int> tally;

 private:
  std::string_view faultOf(const Case& sample, const Answer& answer) {
    if (answer.isReached != sample.takesPart()) return "the lane went the wrong way";
    if (!answer.bits) {
      const std::string_view reason = whyUndefined(sample);
      ++tally[reason];
      return reason.empty() ? "unknown" : "";
    }
    ++known_;
    const bool approximate = isApproximate(sample.trial);
    ++tally[approximate ? kApproximate : kExact];
    if (answer.isEstimate != approximate) return approximate ? "not marked as an estimate" : "marked as an estimate";
    if (approximate) return isWithinStatedError(sample, *answer.bits) ? "" : "beyond the stated error";
    return *answer.bits == sample.onCard ? "" : "wrong";
  }

  static constexpr std::string_view kExact = "the same bits";
  static constexpr std::string_view kApproximate = "within the stated error";

  int results_ = 0;
  int known_ = 0;
  int faults_ = 0;
  std::string examples_;
};

}  // namespace

TEST_CASE("the machine computes each form as the H100 did", "[replay]") {
  const std::vector<Trial> trials = trialsOfH100();
  CHECK(trials.size() == recording().trials.size());
  Judge judge;
  for (const Trial& trial : trials) {
    const Values inputs = inputsOf(trial);
    const Values onCard = recording().resultsOf(trial, inputs);
    const auto answers = runOnMachine(kernelOf(trial, "k", Output::AsAddress), trial.cases, inputs);
    REQUIRE(answers.size() == onCard.size());
    for (std::size_t result = 0; result < onCard.size(); ++result) {
      for (int at = 0; at < trial.cases; ++at)
        judge.add({trial, inputs, at, result, onCard[result][at]}, answers[result][at]);
    }
    judge.finish(trial, 0.5);
  }
  std::set<std::pair<const ir::Row*, std::string>> forms;
  for (const Trial& trial : trials) forms.emplace(trial.form.row, trial.form.mnemonic());
  std::string figures = fmt::format("{} forms in {} trials on {}, driver {}, {}", forms.size(), trials.size(),
                                    recording().card, recording().driver, recording().assembler);
  for (const auto& [outcome, count] : judge.tally) figures += fmt::format("\n{}: {}", outcome, count);
  WARN(figures);
}

// Constants take other paths: they are parsed, folded, and choose between ways to lower a form.
TEST_CASE("constant operands give what the H100 gave for registers", "[replay]") {
  constexpr int kCases = 16;
  Judge judge;
  for (const Trial& trial : trialsOfH100()) {
    if (trial.crossesLanes) continue;
    const Values inputs = inputsOf(trial);
    const Values onCard = recording().resultsOf(trial, inputs);
    std::vector<int> cases(kCases);
    for (int at = 0; at < kCases; ++at) cases[at] = at * (trial.cases / kCases - 1);
    const auto answers = runOnMachine(kernelWithLiterals(trial, inputs, cases), 1);
    REQUIRE(answers.size() == kCases * onCard.size());
    for (std::size_t store = 0; store < answers.size(); ++store) {
      const int at = cases[store / onCard.size()];
      const std::size_t result = store % onCard.size();
      judge.add({trial, inputs, at, result, onCard[result][at]}, answers[store][0]);
    }
    judge.finish(trial, 0.25);
  }
}

TEST_CASE("a form needs a recording of its own inputs") {
  Trial trial = allTrials().front();
  Values inputs = inputsOf(trial);
  CHECK(recording().resultsOf(trial, inputs).size() == 1);
  ++inputs[0][0];
  CHECK_THROWS_WITH(recording().resultsOf(trial, inputs), Catch::EndsWith("was recorded with other inputs"));
  trial.name += " anew";
  CHECK_THROWS_WITH(recording().resultsOf(trial, inputs), Catch::EndsWith("has no recording"));
  CHECK_THROWS_WITH(readRecording(GPUADVISE_SOURCE_DIR "/README.md"), Catch::Contains("is no recording"));
}
