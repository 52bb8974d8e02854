#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analyzer/ir/lexer.h"
#include "analyzer/ir/meanings/table.h"
#include "analyzer/ir/module.h"

namespace gpuadvise::ir {
namespace {

using Kind = Operand::Kind;

constexpr std::int64_t kMaxFiles = 1 << 16;
constexpr std::int64_t kMaxVariableBytes = std::int64_t{1} << 38;

const llvm::StringMap<Special> kSpecials = [] {
  llvm::StringMap<Special> byName;
  for (int index = 0; index < static_cast<int>(Special::Other); ++index)
    byName[nameOf(static_cast<Special>(index))] = static_cast<Special>(index);
  return byName;
}();

/// The names between a pair of braces. Inline assembly reuses names freely in scopes of its own.
struct Scope {
  llvm::StringMap<Operand> names;
  llvm::StringMap<std::uint8_t> families;  // `%r<56>`: the width of each register with that prefix
  llvm::StringMap<int> labels;
  std::vector<std::pair<int, std::string_view>> jumps;  // a statement, and a label that is not yet found
};

struct Declaration {
  Variable variable;
  Type type;
  bool isFamily = false;
};

class Parser {
 public:
  /// Adds to `module`. What is added to a first text has no kernels, and shares only its visible names with it.
  Parser(std::string_view text, Module& module, int ordinal)
      : lexer_(text),
        module_(module),
        ordinal_(ordinal),
        firstFile_(static_cast<int>(module.files.size())),
        scopes_(1) {}

  void useOwnLines(std::string_view text, const std::string& path) {
    uncounted_ = text.data();
    module_.files = {{path}};
  }

  void parse() {
    bool isExtern = false;
    bool isVisible = false;
    while (!lexer_.atEnd()) {
      const std::string_view word = lexer_.take();
      if (word == ".entry" || word == ".func") {
        parseFunction(word == ".entry", isVisible);
      } else if (word == ".file") {
        parseFile();
      } else if (word == ".target") {
        llvm::StringRef(lexer_.take()).substr(std::string_view("sm_").size()).consumeInteger(10, module_.capability);
      } else if (word == ".section") {
        lexer_.skipPast("}");
      } else if (const auto space = directiveSpace(word)) {
        parseVariable(*space, isExtern, isVisible);
      }
      isExtern = word == ".extern";
      isVisible = isExtern || word == ".visible" || word == ".weak";
    }
  }

 private:
  static std::optional<StateSpace> directiveSpace(std::string_view word) {
    return word.starts_with('.') ? parseSpace(word.substr(1)) : std::nullopt;
  }

  void parseFile() {
    const std::int64_t index = std::min(lexer_.takeInteger() + std::uint64_t{0}, std::uint64_t{kMaxFiles}) + firstFile_;
    std::string path = unquote(lexer_.take());
    if (lexer_.peek().starts_with('"')) path += "/" + unquote(lexer_.take());
    if (index >= kMaxFiles) return;
    module_.files.resize(std::max<std::size_t>(module_.files.size(), index + 1));
    module_.files[index].path = std::move(path);
  }

  Declaration parseDeclaration(Type type = {}) {
    Declaration declaration{.type = type};
    while (lexer_.peek().starts_with('.')) {
      for (const llvm::StringRef word : llvm::split(llvm::StringRef(lexer_.take()).substr(1), '.')) {
        declaration.type = parseType(word).value_or(declaration.type);
        if (word == "align") declaration.variable.alignment = std::clamp<std::int64_t>(lexer_.takeInteger(), 1, 4096);
        if (word.starts_with("attribute")) lexer_.skipPast(")");
      }
    }
    parseDeclarator(declaration);
    return declaration;
  }

  void parseDeclarator(Declaration& declaration) {
    Variable& variable = declaration.variable;
    variable.name = lexer_.take();
    variable.bytes = declaration.type.bits / 8;
    declaration.isFamily = lexer_.accept("<");
    if (declaration.isFamily) lexer_.skipPast(">");
    while (lexer_.accept("[")) {
      const double extent = lexer_.peek() == "]" ? 0 : static_cast<double>(lexer_.takeInteger());
      variable.bytes = static_cast<std::int64_t>(std::clamp<double>(extent * variable.bytes, 0, kMaxVariableBytes));
      lexer_.skipPast("]");
    }
  }

  int addVariable(Variable variable) {
    const int index = static_cast<int>(module_.variables.size());
    scopes_.back().names[variable.name] = {.kind = Kind::Variable, .index = index};
    module_.variables.push_back(std::move(variable));
    return index;
  }

  int addCallParameter(const std::string& name) {
    scopes_.back().names[name] = {.kind = Kind::CallParameter, .index = function_.callParameters};
    return function_.callParameters++;
  }

  Operand addRegister(Scope& scope, llvm::StringRef name, std::uint8_t bits) {
    function_.registerBits.push_back(bits);
    return scope.names[name] = {.kind = Kind::Register, .index = static_cast<int>(function_.registerBits.size()) - 1};
  }

  void parseVariable(StateSpace space, bool isExtern, bool isVisible) {
    Declaration declaration = parseDeclaration();
    Variable& variable = declaration.variable;
    variable.space = space;
    variable.isExtern = isExtern;
    bool numeric = true;
    for (bool initialised = lexer_.accept("="); !lexer_.atEnd() && !lexer_.accept(";");) {
      if (!initialised || llvm::is_contained({"{", "}", ","}, lexer_.peek())) {
        lexer_.take();
        continue;
      }
      numeric &= lexer_.peek() == "-" || parseNumber(lexer_.peek());
      const std::uint64_t bits = lexer_.takeInteger();
      for (int shift = 0; shift < std::min<int>(declaration.type.bits, 64); shift += 8) {
        variable.initialBytes.push_back(bits >> shift);
      }
    }
    // The host may have replaced what another file keeps to itself.
    if (!numeric || (ordinal_ > 0 && !isVisible)) variable.initialBytes.clear();
    const auto earlier = ordinal_ > 0 && isVisible
                             ? std::ranges::find(module_.variables, variable.name, &Variable::name)
                             : module_.variables.end();
    if (earlier == module_.variables.end()) {
      addVariable(std::move(variable));
      return;
    }
    scopes_.back().names[variable.name] = {.kind = Kind::Variable,
                                           .index = static_cast<int>(earlier - module_.variables.begin())};
    if (earlier->isExtern) *earlier = std::move(variable);
  }

  void parseRegisters(std::string_view directive) {
    Declaration declaration = parseDeclaration(parseType(directive.substr(directive.rfind('.') + 1)).value_or(Type{}));
    while (true) {
      if (declaration.isFamily) {
        scopes_.back().families[declaration.variable.name] = declaration.type.bits;
      } else {
        addRegister(scopes_.back(), declaration.variable.name, declaration.type.bits);
      }
      if (!lexer_.accept(",")) break;
      parseDeclarator(declaration);
    }
    lexer_.skipPast(";");
  }

  std::vector<int> parseParameters() {
    std::vector<int> parameters;
    if (!lexer_.accept("(")) return parameters;
    while (!lexer_.atEnd() && !lexer_.accept(")")) {
      Variable variable = parseDeclaration().variable;
      variable.space = StateSpace::Parameter;
      variable.parameter = static_cast<int>(parameters.size());
      parameters.push_back(function_.isKernel ? addVariable(std::move(variable)) : addCallParameter(variable.name));
      lexer_.accept(",");
    }
    return parameters;
  }

  Dim3 parseThreads() {
    Dim3 threads{1, 1, 1};
    for (std::int64_t& side : threads) {
      side = std::clamp<std::int64_t>(lexer_.takeInteger(), 1, 1 << 20);
      if (!lexer_.accept(",")) break;
    }
    return threads;
  }

  std::string linkedName(std::string_view name) const {
    return std::string(name) + (ownFunctions_.contains(name) ? "$" + std::to_string(ordinal_) : "");
  }

  void parseFunction(bool isKernel, bool isVisible) {
    function_ = {.isKernel = isKernel};
    position_ = -1;
    placeOnOwnLine(lexer_.peek());
    scopes_.emplace_back();
    if (!isKernel) function_.returns = parseParameters();
    if (ordinal_ > 0 && !isVisible) ownFunctions_.insert(lexer_.peek());
    function_.name = linkedName(lexer_.take());
    function_.parameters = parseParameters();
    while (!lexer_.atEnd() && lexer_.peek() != "{" && lexer_.peek() != ";") {
      const std::string_view word = lexer_.take();
      if (word == ".maxntid") function_.maxThreads = parseThreads();
      if (word == ".reqntid") function_.requiredThreads = parseThreads();
      if (word == ".minnctapersm") function_.minBlocks = parseThreads()[0];
      if (word == ".reqnctapercluster") function_.cluster = parseThreads();
      if (word == ".blocksareclusters") function_.gridCountsClusters = true;
      if (word == ".pragma") lexer_.skipPast(";");
    }
    if (lexer_.take() == "{") {
      while (scopes_.size() > 1 && !lexer_.atEnd()) parseStatement();
      if (ordinal_ == 0 || !isKernel) module_.functions.push_back(std::move(function_));
    }
    scopes_.resize(1);
    scopes_[0].jumps.clear();
  }

  void closeScope() {
    const Scope scope = std::move(scopes_.back());
    scopes_.pop_back();
    for (const auto& [statement, label] : scope.jumps) {
      if (const auto found = scope.labels.find(label); found != scope.labels.end()) {
        function_.statements[statement].targets.push_back(found->second);
      } else {
        scopes_.back().jumps.emplace_back(statement, label);
      }
    }
  }

  std::array<int, 3> parsePlace() {
    std::array<int, 3> place{};
    for (int& part : place) part = static_cast<int>(lexer_.takeInteger());
    if (place[0] >= 0 && place[0] < kMaxFiles) place[0] += firstFile_;
    return place;
  }

  void parsePosition() {
    const std::array<int, 3> place = parsePlace();
    Position position{place[0], place[1], place[2]};
    while (!lexer_.atEnd() && !lexer_.startsLine()) {
      if (lexer_.take() != "inlined_at") continue;
      const std::array<int, 3> caller = parsePlace();
      if (!latestPosition_.contains(caller)) addPosition(caller, {caller[0], caller[1], caller[2]});
      position.inlinedAt = latestPosition_[caller];
    }
    position_ = addPosition(place, position);
    if (function_.position < 0) function_.position = position_;
  }

  void placeOnOwnLine(std::string_view token) {
    if (uncounted_ == nullptr || token.empty()) return;
    ownLine_ += static_cast<int>(std::count(std::exchange(uncounted_, token.begin()), token.begin(), '\n'));
    position_ = addPosition({}, {.line = ownLine_});
    if (function_.position < 0) function_.position = position_;
  }

  int addPosition(const std::array<int, 3>& place, const Position& position) {
    module_.positions.push_back(position);
    return latestPosition_[place] = static_cast<int>(module_.positions.size()) - 1;
  }

  void parseStatement() {
    const std::string_view word = lexer_.take();
    if (word == "{") {
      scopes_.emplace_back();
    } else if (word == "}") {
      closeScope();
    } else if (word == ".loc") {
      parsePosition();
    } else if (word == ".reg" || word.starts_with(".reg.")) {
      parseRegisters(word);
    } else if (word == ".param") {
      addCallParameter(parseDeclaration().variable.name);
    } else if (const auto space = directiveSpace(word)) {
      parseVariable(*space, false, false);
    } else if (word.starts_with('.')) {
      forbidsUnrolling_ |= word == ".pragma" && lexer_.peek() == "\"nounroll\"";
      lexer_.skipPast(";");
    } else if (lexer_.accept(":")) {
      parseLabel(word);
    } else if (word == "@") {
      const Item guard = parseItem();
      parseInstruction(lexer_.take(), guard);
    } else if (word != ";") {
      parseInstruction(word, {});
    }
  }

  void parseLabel(std::string_view name) {
    if (!lexer_.accept(".branchtargets")) {
      scopes_.back().labels[name] = static_cast<int>(function_.statements.size());
      return;
    }
    std::vector<std::string_view>& table = branchTables_[name];
    table.clear();
    do table.push_back(lexer_.take());
    while (lexer_.accept(","));
  }

  std::optional<Operand> declared(llvm::StringRef name) {
    for (Scope& scope : llvm::reverse(scopes_)) {
      if (const auto found = scope.names.find(name); found != scope.names.end()) return found->second;
      const auto family = scope.families.find(name.rtrim("0123456789"));
      if (family != scope.families.end()) return addRegister(scope, name, family->second);
    }
    return std::nullopt;
  }

  Item lookUp(llvm::StringRef name) {
    if (const auto special = kSpecials.find(name); special != kSpecials.end())
      return {Operand::special(special->second)};
    if (name == "WARP_SZ") return {Operand::immediate(kWarpSize)};
    const auto [whole, part] = name.split('.');
    if (const std::optional<Operand> found = declared(whole)) return {.operand = *found, .isPart = !part.empty()};
    return {name.starts_with("%") ? Operand::special(Special::Other) : Operand::unknown()};
  }

  Item parseItem() {
    Item item;
    if (lexer_.peek() == "-" || parseNumber(lexer_.peek())) {
      const llvm::StringRef digits(lexer_.peek());
      item.literalType = digits.starts_with_insensitive("0f")   ? kF32
                         : digits.starts_with_insensitive("0d") ? kF64
                                                                : kS64;
      item.operand = Operand::immediate(lexer_.takeInteger());
    } else {
      const bool negated = lexer_.accept("!");
      item = lookUp(lexer_.take());
      item.negated = negated;
    }
    while (lexer_.accept("+") || lexer_.peek() == "-")
      item.operand.value =
          static_cast<std::int64_t>(static_cast<std::uint64_t>(item.operand.value) + lexer_.takeInteger());
    return item;
  }

  /// Appends the operand's items to the statement, and its shape to `shape`.
  void parseOperand(Statement& statement, std::string& shape) {
    const auto addItem = [&] {
      statement.items.push_back(parseItem());
      shape += statement.items.back().isPart ? '?' : 'x';
    };
    const std::string_view closer = lexer_.peek() == "{"   ? "}"
                                    : lexer_.peek() == "[" ? "]"
                                    : lexer_.peek() == "(" ? ")"
                                                           : "";
    if (closer.empty()) {
      addItem();
    } else {
      shape += lexer_.take();
      while (!lexer_.atEnd() && lexer_.peek() != ";" && !lexer_.accept(closer)) {
        if (!lexer_.accept(",") && !lexer_.accept("{") && !lexer_.accept("}")) addItem();
      }
      shape += closer;
    }
    if (!lexer_.accept("|")) return;
    shape += '|';
    addItem();
  }

  void parseCall(Statement& call) {
    std::string unused;
    if (lexer_.peek() == "(") parseOperand(call, unused);
    call.returned = static_cast<int>(call.items.size());
    lexer_.accept(",");
    call.callee = linkedName(lexer_.take());
    lexer_.accept(",");
    if (lexer_.peek() == "(") parseOperand(call, unused);
  }

  void parseInstruction(std::string_view mnemonic, const Item& guard) {
    placeOnOwnLine(mnemonic);
    Statement statement{.guard = guard, .position = position_};
    std::string shape;
    const int index = static_cast<int>(function_.statements.size());
    const std::string_view name = mnemonic.substr(0, mnemonic.find('.'));
    if (name == "bra") {
      scopes_.back().jumps.emplace_back(index, lexer_.take());
      statement.forbidsUnrolling = std::exchange(forbidsUnrolling_, false);
    } else if (name == "brx") {
      parseOperand(statement, shape);
      lexer_.accept(",");
      for (const std::string_view label : branchTables_[lexer_.take()]) scopes_.back().jumps.emplace_back(index, label);
    } else if (name == "call") {
      parseCall(statement);
    } else {
      while (!lexer_.atEnd() && lexer_.peek() != ";") {
        if (!lexer_.accept(",")) parseOperand(statement, shape);
      }
    }
    lexer_.skipPast(";");
    const auto [form, isNew] =
        forms_.try_emplace(std::string(mnemonic) + " " + shape, static_cast<int>(module_.forms.size()));
    if (isNew) module_.forms.push_back(findForm(mnemonic, shape));
    statement.form = form->second;
    function_.statements.push_back(std::move(statement));
  }

  Lexer lexer_;
  Module& module_;
  int ordinal_;
  int firstFile_;
  std::set<std::string_view> ownFunctions_;
  Function function_;
  std::vector<Scope> scopes_;
  llvm::StringMap<int> forms_;
  int position_ = -1;
  bool forbidsUnrolling_ = false;
  const char* uncounted_ = nullptr;  // where `ownLine_` stands in the text; null where `.loc` gives the positions
  int ownLine_ = 1;
  std::map<std::array<int, 3>, int> latestPosition_;
  llvm::StringMap<std::vector<std::string_view>> branchTables_;
};

}  // namespace

Module parseModule(std::string_view text, const std::string& ownPath) {
  Module module;
  Parser parser(text, module, 0);
  const llvm::StringRef all = text;
  if (!ownPath.empty() && !all.contains(".loc\t") && !all.contains(".loc ")) parser.useOwnLines(text, ownPath);
  parser.parse();
  return module;
}

Module parseModules(std::span<const std::string> texts) {
  Module module;
  for (const auto [ordinal, text] : llvm::enumerate(texts)) Parser(text, module, static_cast<int>(ordinal)).parse();
  return module;
}

}  // namespace gpuadvise::ir
