#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuadvise {

/// A YAML or JSON value, with every scalar as text.
struct YamlNode {
  enum class Kind { Null, Scalar, List, Map };

  Kind kind = Kind::Null;
  int line = 0;
  std::string key;  // where it is a member of a map
  std::string text;
  std::vector<YamlNode> children;

  const YamlNode* find(std::string_view name) const;
};

/// Quoted strings may hold bytes that are not UTF-8, as compile databases do. Throws Error with `name` and the line.
YamlNode parseYaml(std::string_view text, const std::string& name);

}  // namespace gpuadvise
