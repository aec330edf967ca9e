#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kiln/job.h"

namespace kiln {

/// Thrown, with the reason, for a call that must be passed through.
struct NotUnderstood {
  std::string reason;
};

/// A GCC-style command that compiles one source to one object.
struct CompileLine {
  /// Each path is spelt as the build spelt it, and has no root yet. The outputs and the depfile's
  /// target are named even where the build left them to the compiler.
  Args args;
  Dependencies dependencies = Dependencies::compiler;
  std::string source;

  // What GCC and Clang do not account for, and a dialect must.
  std::vector<std::string> other_flags;
  std::vector<std::string> other_languages;
  std::string other_extension;

  bool needs_dialect() const {
    return !other_flags.empty() || !other_languages.empty() || !other_extension.empty();
  }
};

/// `words` are the compiler's arguments. Throws NotUnderstood.
CompileLine parse_compile_line(const Args& words);

/// Whether the call generates code, and so needs a share of the machine, understood or not.
bool generates_code(const Args& words);

/// A source that the call also names as an output. GCC refuses some such calls, and Clang none.
std::optional<std::string> find_overwritten_input(const Args& words);

/// Whether a depfile would spell `path` with escapes.
bool needs_make_quoting(std::string_view path);

}  // namespace kiln
