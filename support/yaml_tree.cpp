#include "support/yaml_tree.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLParser.h>

#include "support/error.h"

namespace gpuadvise {
namespace {

namespace yaml = llvm::yaml;

constexpr int kDeepest = 32;

class Reader {
 public:
  explicit Reader(const std::string& name) : name_(name) {
    sources_.setDiagHandler(
        [](const llvm::SMDiagnostic& diagnostic, void* self) {
          static_cast<Reader*>(self)->fail(diagnostic.getLineNo(), diagnostic.getMessage());
        },
        this);
  }

  YamlNode read(const std::string& text) {
    yaml::Stream stream(text, sources_);
    YamlNode root = convert(stream.begin()->getRoot(), 0);
    if (!error_.empty()) throw Error(error_);
    return root;
  }

 private:
  void fail(int line, std::string_view message) {
    if (error_.empty()) error_ = fmt::format("{}:{}: {}", name_, line, message);
  }

  YamlNode convert(yaml::Node* node, int depth) {
    YamlNode result;
    if (node == nullptr || llvm::isa<yaml::NullNode>(node)) return result;
    const llvm::SMLoc start = node->getSourceRange().Start;
    if (sources_.FindBufferContainingLoc(start) != 0) result.line = static_cast<int>(sources_.FindLineNumber(start));
    if (depth > kDeepest) throw Error(fmt::format("{}:{}: nested too deeply", name_, result.line));

    if (auto* scalar = llvm::dyn_cast<yaml::ScalarNode>(node)) {
      llvm::SmallString<128> storage;
      result.kind = YamlNode::Kind::Scalar;
      result.text = scalar->getValue(storage).str();
    } else if (auto* block = llvm::dyn_cast<yaml::BlockScalarNode>(node)) {
      result.kind = YamlNode::Kind::Scalar;
      result.text = block->getValue().str();
    } else if (auto* list = llvm::dyn_cast<yaml::SequenceNode>(node)) {
      result.kind = YamlNode::Kind::List;
      for (yaml::Node& item : *list) result.children.push_back(convert(&item, depth + 1));
    } else if (auto* map = llvm::dyn_cast<yaml::MappingNode>(node)) {
      result.kind = YamlNode::Kind::Map;
      for (yaml::KeyValueNode& member : *map) {
        const YamlNode key = convert(member.getKey(), depth + 1);
        YamlNode& value = result.children.emplace_back(convert(member.getValue(), depth + 1));
        value.key = key.text;
        value.line = key.line;
      }
    } else {
      fail(result.line, "a value that starts with '*' needs quotes");
    }
    return result;
  }

  const std::string& name_;
  llvm::SourceMgr sources_;
  std::string error_;
};

}  // namespace

const YamlNode* YamlNode::find(std::string_view name) const {
  const auto found = std::ranges::find(children, name, &YamlNode::key);
  return found == children.end() ? nullptr : &*found;
}

YamlNode parseYaml(std::string_view text, const std::string& name) { return Reader(name).read(std::string(text)); }

}  // namespace gpuadvise
