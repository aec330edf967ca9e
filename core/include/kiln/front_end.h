#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kiln/plugin.h"
#include "kiln/project.h"
#include "kiln/toolchain.h"

namespace kiln {

/// Answers the command line of another tool, which a foreign build calls, with kiln's own steps.
class FrontEnd {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kName = "FrontEnd";

  struct Call {
    std::vector<std::string> arguments;  ///< Without the program's name.
    std::string folder;                  ///< Absolute. Relative paths start here, and so do jobs.
    const Environment& environment;
  };

  struct File {
    std::string name;
    std::string contents;
  };

  /// The engine, for the length of one call.
  class Host {
   public:
    using MakeRecipe = std::function<std::unique_ptr<Recipe>(const Unit&)>;

    /// The profile's `after_link` follows only a recipe that makes a binary.
    enum class Product { binary, other };

    virtual ~Host() = default;
    /// Chooses what `build` builds for. `part` is a chip's full name. Throws Error if it is none.
    virtual const Profile& open(const std::string& part, const std::string& toolchain) = 0;
    /// Brings a recipe for `kernel` up to date, and returns what it publishes. Throws Error, which has a
    /// `command` if a tool failed.
    virtual std::vector<File> build(const KernelSpec& kernel, const MakeRecipe& make_recipe,
                                    Product product) = 0;
  };

  /// What can be told of a call, even of one that is not understood.
  struct Outline {
    std::string subject;               ///< Names it in messages.
    std::vector<std::string> outputs;  ///< Absolute paths that it may write. kiln removes these first.
  };

  struct Answer {
    std::vector<File> files;      ///< By absolute path. kiln writes them, even beside failures.
    unsigned file_mode = 0666;    ///< The umask applies.
    std::string text;             ///< For the standard output.
    std::vector<Error> failures;  ///< What the other tool would have failed for as well.
    /// The failure only says that there was nothing to build, and builds go on after it.
    bool had_nothing_to_do = false;
  };

  struct Difference {
    std::string text;          ///< One line.
    bool is_expected = false;  ///< It follows from how kiln works, and is no sign of a fault.
  };

  virtual ~FrontEnd() = default;
  /// Does not throw for a bad call.
  virtual Outline outline(const Call& call) const = 0;
  /// Writes nothing. Throws Error, with the reason, to leave the whole call to the other tool.
  virtual Answer answer(const Call& call, Host& host) const = 0;
  /// Each way in which the other tool's version of an output differs from kiln's.
  virtual std::vector<Difference> differences(const File& own, const std::string& others) const = 0;
};

}  // namespace kiln
