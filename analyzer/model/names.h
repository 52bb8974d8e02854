#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "analyzer/model/finding.h"
#include "analyzer/model/named_value.h"
#include "analyzer/model/resources.h"

// The words that stand for enumerations, in JSON and in messages.
namespace gpuadvise {

/// The names of an enumeration, in the order of its values.
template <class Enum>
inline constexpr std::nullptr_t kNames = nullptr;

template <>
inline constexpr std::array kNames<Space> = {"global", "shared", "local", "constant"};
template <>
inline constexpr std::array kNames<AccessKind> = {"load", "store", "atomic"};
template <>
inline constexpr std::array kNames<Basis> = {"counted", "estimated", "unknown", "not_reached"};
template <>
inline constexpr std::array kNames<ResourceSource> = {"nvcc", "estimate"};
template <>
inline constexpr std::array kNames<Certainty> = {"known", "given", "assumed"};
template <>
inline constexpr std::array kNames<Severity> = {"note", "warning", "error"};

template <class Enum>
concept NamedEnum = requires { kNames<Enum>.size(); };

template <NamedEnum Enum>
constexpr std::string_view nameOf(Enum value) {
  return kNames<Enum>.at(static_cast<std::size_t>(value));
}

/// The inverse of `nameOf`.
template <NamedEnum Enum>
constexpr std::optional<Enum> valueNamed(std::string_view name) {
  for (std::size_t i = 0; i < kNames<Enum>.size(); ++i) {
    if (name == kNames<Enum>.at(i)) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace gpuadvise
