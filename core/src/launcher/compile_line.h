#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kiln/job.h"

namespace kiln {

/// Thrown, with the reason, for a call that cannot be cached in the way that was tried.
struct NotUnderstood {
  std::string reason;
};

/// What GCC and Clang do not account for on a line, and a dialect may.
struct ForeignWords {
  std::vector<std::string> flags;
  std::vector<std::string> languages;
  std::vector<std::string> extensions;

  bool empty() const { return flags.empty() && languages.empty() && extensions.empty(); }
};

/// A GCC-style command that compiles one source to one object.
struct CompileLine {
  /// Each path is spelt as the build spelt it, and has no root yet. The outputs and the depfile's
  /// target are named even where the build left them to the compiler.
  Args args;
  Dependencies dependencies = Dependencies::compiler;
  std::string source;
  std::string object;
  ForeignWords foreign;
};

/// `words` are the compiler's arguments. Throws NotUnderstood.
CompileLine parse_compile_line(const Args& words);

/// Whether the call generates code, and so needs a share of the machine, understood or not.
bool generates_code(const Args& words);

/// The call's output, or else its first input; empty if it names neither.
std::string main_file_of(const Args& words);

/// A source that the call also names as an output. GCC refuses some such calls, and Clang none.
std::optional<std::string> find_overwritten_input(const Args& words);

/// Whether the kernel makes up what is at `path`, so that it may be a stream.
bool is_special_path(std::string_view path);

/// Whether a depfile would spell `path` with escapes.
bool needs_make_quoting(std::string_view path);

}  // namespace kiln
