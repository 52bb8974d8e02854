#include "analyzer/toolchain/comments.h"

#include <catch2/catch.hpp>

using namespace gpuadvise;

TEST_CASE("each line is divided into its code and its comments") {
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"a = b;  // one", "a=b;{// one}"},
      {"a /* one */ + b /* two\r\nthree */ c", "a+b{/* one */}{/* two}|c{three */}"},
      {"*p = 1;\rq;", "*p=1;|q;"},
      {"c = '\"'; n = 1'000; // one", "c='\"';n=1'000;{// one}"},
      {"s = R\"x(\n// text )\"\n)x\"; // one", "s=R\"x(|//text)\"|)x\";{// one}"},
      {"// one \\\ntwo\nc", "{// one \\}|{two}|c"},
      {"\xEF\xBB\xBF// caf\xE9", "{// caf\xE9}"},
      {"a /* never closed", "a/*neverclosed"},
  }));
  std::string shown;
  for (const SourceLine& line : lexLines(text)) {
    shown += line.code;
    for (const std::string& comment : line.comments) shown += '{' + comment + '}';
    shown += '|';
  }
  CHECK(shown == expected + '|');
}
