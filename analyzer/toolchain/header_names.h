#pragma once

#include <string>
#include <vector>

// The headers that a file's directives name, whatever conditions they are under. Clang's dependency scanner reads them.
namespace gpuadvise {

struct HeaderName {
  std::string name;  // empty where a macro gives it
  bool quoted = false;
  bool next = false;  // the search goes on past the first match
};

/// `callee(...)` in a condition or a macro's body. It may be `__has_include`, or a library's wrapper of it.
struct MacroCall {
  std::string callee;
  HeaderName argument;
  std::string wrapper;  // the macro that hands its own argument on to `callee`; empty where there is none
};

struct HeaderNames {
  std::vector<HeaderName> included;
  std::vector<MacroCall> calls;
};

/// Text that cannot be scanned is taken to include, and to ask for, a header that a macro names.
HeaderNames headerNamesIn(const std::string& source);

}  // namespace gpuadvise
