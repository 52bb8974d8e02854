#include "analyzer/toolchain/header_names.h"

#include <clang/Basic/TokenKinds.h>
#include <clang/Lex/DependencyDirectivesScanner.h>

namespace gpuadvise {
namespace {

namespace scan = clang::dependency_directives_scan;
using llvm::StringRef;
using Tokens = llvm::ArrayRef<scan::Token>;

std::string joinContinuedLines(StringRef text) {
  std::string joined;
  for (std::size_t at = text.find('\\'); at != StringRef::npos; at = text.find('\\')) {
    joined += text.take_front(at);
    text = text.drop_front(at + 1);
    if (!text.consume_front("\n") && !text.consume_front("\r\n")) joined += '\\';
  }
  return joined += text;
}

std::string spelling(const scan::Token& token, StringRef text) { return text.substr(token.Offset, token.Length).str(); }

HeaderName headerAt(const scan::Token& token, StringRef text, bool next) {
  StringRef rest = text.substr(token.Offset);
  const bool quoted = rest.consume_front("\"");
  if (!quoted && !rest.consume_front("<")) return {.next = next};
  return {rest.take_front(rest.find_first_of(quoted ? "\"\r\n" : ">\r\n")).str(), quoted, next};
}

void addCalls(Tokens tokens, StringRef text, const std::string& wrapper, std::vector<MacroCall>& calls) {
  for (; tokens.size() >= 3; tokens = tokens.drop_front()) {
    if (tokens[0].isNot(clang::tok::raw_identifier) || tokens[1].isNot(clang::tok::l_paren)) continue;
    const std::string callee = spelling(tokens[0], text);
    calls.push_back({callee, headerAt(tokens[2], text, callee == "__has_include_next"), wrapper});
  }
}

/// `tokens` start at the macro's name, and end with the end of the line.
void addDefinition(Tokens tokens, StringRef text, std::vector<MacroCall>& calls) {
  const std::string name = spelling(tokens[0], text);
  const bool hasParameters = text.substr(tokens[0].getEnd()).starts_with("(");
  const Tokens body = tokens.drop_front();
  const bool isAlias = body.size() == 2 && body[0].is(clang::tok::raw_identifier);
  if (isAlias) calls.push_back({spelling(body[0], text), {}, name});
  addCalls(body, text, hasParameters ? name : "", calls);
}

}  // namespace

HeaderNames headerNamesIn(const std::string& source) {
  const std::string text = joinContinuedLines(source);  // or a token may start with the break
  llvm::SmallVector<scan::Token> tokens;
  llvm::SmallVector<scan::Directive> directives;
  HeaderNames found;
  if (clang::scanSourceForDependencyDirectives(text, tokens, directives)) found = {{HeaderName()}, {{"__has_include"}}};
  for (const scan::Directive& directive : directives) {
    if (directive.Tokens.size() < 3) continue;
    const Tokens operands = directive.Tokens.drop_front(2);
    switch (directive.Kind) {
      case scan::pp_include:
      case scan::pp_include_next:
      case scan::pp_import:
        found.included.push_back(headerAt(operands[0], text, directive.Kind == scan::pp_include_next));
        break;
      case scan::pp_if:
      case scan::pp_elif: addCalls(operands, text, "", found.calls); break;
      case scan::pp_define: addDefinition(operands, text, found.calls); break;
      default: break;
    }
  }
  return found;
}

}  // namespace gpuadvise
