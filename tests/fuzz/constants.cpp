// The lexer, the expression evaluator and name lookup, on raw source.

#include "cann/scan/constants.h"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kiln::cann;
  const Tokens tokens({reinterpret_cast<const char*>(data), size}, "input");
  Constants constants(tokens);
  for (const Token& token : tokens) {
    if (token.text.empty()) std::abort();
    const Token* open = &token + 1;
    if (!token.is("KEY") || !open->is("(")) continue;
    try {
      const Integer value = constants.evaluate({open + 1, closing_bracket(open, tokens.end())}, "the key");
      if (value.to(value.type).bits != value.bits) std::abort();
    } catch (const kiln::Error& error) {
      if (!error.where().file) std::abort();
    }
  }
  return 0;
}
