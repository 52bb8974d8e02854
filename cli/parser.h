#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace gpuadvise::cli {

/// The options of one command. It keeps CLI11, which is slow to compile, in one file.
class Parser {
 public:
  using Words = std::vector<std::string>;

  struct Spec {
    std::string names;  // "-o,--output"; without a dash, a positional argument
    std::string kind;   // the value's name in the help
    std::string help;
    bool required = false;
  };

  Parser(const std::string& name, const std::string& description, const Words& arguments);
  ~Parser();

  /// Starts a section of the help.
  void group(const std::string& title);
  void footer(const std::string& text);
  void version(const std::string& text);

  /// `take` is called each time that the option is given.
  void option(const Spec& spec, std::function<void(const std::string&)> take);
  void text(const Spec& spec, std::string& into);
  void list(const Spec& spec, Words& into);
  void commaList(const Spec& spec, Words& into);
  void number(const Spec& spec, int least, std::function<void(int)> take);
  void flag(const std::string& names, const std::string& help, bool& into);

  /// `take` gets the index of the word.
  void choice(const std::string& name, const std::string& help, const Words& words, std::function<void(int)> take);

  /// What follows "--". Unless a command takes it, it is an error.
  Words takeTrailing();

  /// Parses, then returns what `command` does, or prints the help that was asked for. Throws Error.
  int run(std::ostream& out, const std::function<int()>& command);

 private:
  void rejectLeftovers() const;

  std::unique_ptr<CLI::App> app_;
  Words own_;
  Words trailing_;
};

}  // namespace gpuadvise::cli
