#pragma once

#include <memory>
#include <string_view>

#include "cann/scan/expression.h"
#include "cann/scan/lexer.h"

namespace kiln::cann {

/// The named integer constants of a source: constexpr and const variables, enumerators and, in raw source,
/// object-like macros. They are looked up by C++'s scope rules, and collected only once a name is met.
class Constants {
 public:
  /// `source` must outlive this.
  explicit Constants(const Tokens& source);
  ~Constants();
  Constants(const Constants&) = delete;
  Constants& operator=(const Constants&) = delete;

  /// The value of `expression`, a part of the source. If it has none, throws a source Error that quotes it
  /// as `what`, such as "the tiling key", and gives its line.
  Integer evaluate(TokenRange expression, std::string_view what);
  /// The same for tokens from elsewhere, which are read as if they stood at `place` in the source.
  Integer evaluate(TokenRange expression, std::string_view what, const Token& place);

  /// What names mean at `place`, a token of the source or its end.
  Names names_at(const Token& place);

 private:
  class Lookup;

  const Tokens& source_;
  std::unique_ptr<Lookup> lookup_;
};

}  // namespace kiln::cann
