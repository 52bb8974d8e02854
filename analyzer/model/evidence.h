#pragma once

#include <cstdint>

namespace gpuadvise {

/// Something besides the source that a value or a finding rests on.
enum class Ground : std::uint8_t {
  User = 1 << 0,       // an option or a comment gave it
  Recording = 1 << 1,  // it was seen on a card
  Default = 1 << 2,    // the program's own choice where it is given none
  StandIn = 1 << 3,    // it was made up
  Estimate = 1 << 4,   // the compiler or the card may differ from the model
  Data = 1 << 5,       // it is only known at run time
  Condition = 1 << 6,  // a condition that was not decided may rule it out
  Witness = 1 << 7,    // it holds at some sizes, which the program may never meet
};

/// The grounds of a value or a finding. With none, it follows from the source alone. It joins as values combine.
class Evidence {
 public:
  constexpr Evidence() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr Evidence(Ground ground) : grounds_(static_cast<std::uint8_t>(ground)) {}

  constexpr bool restsOn(Evidence any) const { return (grounds_ & any.grounds_) != 0; }
  constexpr bool isAssumed() const { return (grounds_ & kAssumed) != 0; }

  /// The same with `instead` in place of any default or stand-in.
  constexpr Evidence assumedAs(Evidence instead) const {
    if (!isAssumed()) return *this;
    instead.grounds_ |= grounds_ & ~kAssumed;
    return instead;
  }

  constexpr Evidence& operator|=(Evidence more) {
    grounds_ |= more.grounds_;
    return *this;
  }
  constexpr bool operator==(const Evidence&) const = default;

 private:
  static constexpr int kAssumed = static_cast<int>(Ground::Default) | static_cast<int>(Ground::StandIn);

  std::uint8_t grounds_ = 0;
};

constexpr Evidence operator|(Evidence a, Evidence b) { return a |= b; }
constexpr Evidence operator|(Ground a, Ground b) { return Evidence(a) | Evidence(b); }

constexpr Evidence groundIf(bool applies, Evidence evidence) { return applies ? evidence : Evidence(); }

}  // namespace gpuadvise
