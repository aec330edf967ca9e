#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kiln/error.h"

namespace kiln {

/// What a path is relative to. Roots are bound only when a process starts, so results outlive a move.
enum class Root {
  none,      ///< An absolute path.
  project,   ///< The folder in which tools run. These paths are passed relative.
  toolkit,   ///< The toolchain's install.
  work,      ///< A private folder for one binary's intermediate files.
  checkout,  ///< The source tree of a foreign build, which names its files by absolute path.
};

struct Path {
  Root root = Root::none;
  std::string name;

  bool operator==(const Path& other) const { return root == other.root && name == other.name; }
};

inline Path work_file(std::string name) {
  return {Root::work, std::move(name)};
}

/// One word of a command line: `text`, followed by `path` unless it is a literal.
struct Arg {
  enum class Kind {
    literal,
    source,         ///< The file to compile.
    input,          ///< Another file that is read. The job waits for the step that makes it.
    output,         ///< Written under a temporary name, then renamed.
    text_output,    ///< An output that names paths only as plain text, which the cache can rewrite.
    search_folder,  ///< A folder in which the tool looks for files.
  };

  Kind kind = Kind::literal;
  std::string text;
  Path path;
  Location origin;  ///< Where a person wrote it; empty if the toolchain did.

  Arg(std::string literal, Location origin = {}) : text(std::move(literal)), origin(std::move(origin)) {}
  Arg(const char* literal) : text(literal) {}
  Arg(Kind kind, Path path, std::string prefix = {})
      : kind(kind), text(std::move(prefix)), path(std::move(path)) {}

  bool is_output() const { return kind == Kind::output || kind == Kind::text_output; }

  static Arg source(Path path) { return {Kind::source, std::move(path)}; }
  static Arg input(Path path) { return {Kind::input, std::move(path)}; }
  static Arg output(Path path) { return {Kind::output, std::move(path)}; }
  static Arg text_output(Path path) { return {Kind::text_output, std::move(path)}; }
  static Arg include_folder(Path path) { return {Kind::search_folder, std::move(path), "-I"}; }
};

using Args = std::vector<Arg>;

inline void append(Args& args, const Args& more) {
  args.insert(args.end(), more.begin(), more.end());
}

/// kiln watches which files a job reads. This says what to check instead where the tool cannot be watched.
enum class Dependencies {
  declared,      ///< Only the inputs that it names.
  compiler,      ///< A GCC-style compiler, which kiln then runs with -E on each hit.
  preprocessor,  ///< The same, for a line that writes a depfile of its own.
  linker,        ///< A GCC-style driver that links. Only the inputs that it names.
  unknown,       ///< kiln cannot tell, so the job is never cached.
  watched,       ///< Nothing else will do, so the job is cached only where it is watched.
};

/// Lets kiln parse the start of a source once for all its variants, where it can prove that this changes
/// nothing.
struct Prefix {
  static constexpr const char* kNone = "none";

  Path source;  ///< The prefix is the job's -include files, `preamble`, then this file's leading includes.
  std::string header;                       ///< The kernel's `prefix_header`.
  std::vector<std::string> variant_macros;  ///< The -D names whose values differ between the jobs.
  std::size_t variants = 1;                 ///< How many jobs there are.
  /// What a generated source does before it includes `source`. A guard must make it do nothing a second time.
  std::string preamble;
  /// kiln then waits to be asked, and tries the compiler's precompiled headers before it trusts them.
  bool compiler_is_untried = false;
};

/// One run of one tool. It starts in the project folder, with no shell.
struct Job {
  std::string variant;  ///< Tells it from its stage's other jobs, such as "key 3, vec". Keep it stable.
  Path program;
  Args args;
  Dependencies dependencies = Dependencies::declared;
  std::vector<Path> extra_inputs;        ///< Files read that no argument names, such as generated headers.
  std::vector<std::string> environment;  ///< Variables that change its result, beyond GCC's and Clang's.
  std::shared_ptr<const Prefix> prefix;  ///< One object for all the variants of a source.
};

/// Work done in process, and cached like a Job. `run` must depend on nothing but its inputs'
/// contents and `parameters`. It returns the output's contents, or throws Error.
struct Task {
  std::string variant;
  std::vector<Path> inputs;
  std::string parameters;
  Path output;
  std::function<std::string(const std::vector<std::string>& contents)> run;
  bool output_is_text = true;  ///< The cache may then rewrite the paths in it, as for Arg::Kind::text_output.
};

}  // namespace kiln
