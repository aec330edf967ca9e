#pragma once

#include <string>
#include <vector>

#include "cann/commands.h"

namespace kiln::cann {

/// Throws if the binary asks for the sanitizer on a chip or a release that has none.
void check_sanitizer(const Binary& binary);

/// Throws if one of the user's options is only for a linker, since no link of a device build takes them.
void refuse_link_options(const Binary& binary, const Commands& commands);

/// Runs a compile. Under dump_cce it also keeps the object, its preprocessed source and, where the chip's
/// compiler can write one, its assembly. `make_job` gives the compile for an output file.
void compile_and_dump(Steps& steps, const Binary& binary, const Path& object,
                      const std::function<Job(const Path& output)>& make_job);

/// Runs ld.lld for one binary. Each step returns the file that it makes; none writes over its input.
class Linker {
 public:
  /// Both arguments must outlive this. Throws if the linker or a sanitizer stub is missing.
  Linker(const Binary& binary, const Commands& commands);

  /// `part` tells the merges of one binary apart.
  Path merge(Steps& steps, const std::vector<Path>& objects, const std::string& part = {}) const;
  /// Gives `object` back if the binary needs no stubs.
  Path add_sanitizer_stubs(Steps& steps, const Path& object) const;
  Path link(Steps& steps, const Path& object) const;

 private:
  Path run(Steps& steps, std::string variant, Args args, const std::string& output) const;

  const Commands& commands_;
  Path program_;
  std::vector<Path> stubs_;
};

}  // namespace kiln::cann
