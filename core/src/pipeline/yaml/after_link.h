#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "pipeline/yaml/yaml_steps.h"

namespace kiln {

/// Takes the binaries of one recipe through the steps of `after_link`.
class AfterLink {
 public:
  struct Binary {
    Path file;
    std::string name;       ///< For ${name}.
    std::string published;  ///< Its name below the SoC's output folder.
  };

  AfterLink(std::shared_ptr<const YamlSteps> yaml, std::shared_ptr<NamedOutputs> outputs,
            YamlSteps::Wanted wanted)
      : yaml_(std::move(yaml)), outputs_(std::move(outputs)), wanted_(wanted) {}

  const YamlSteps& yaml() const { return *yaml_; }
  bool adds_files() const { return wanted_ == YamlSteps::Wanted::all_files; }

  /// Throws a configuration Error for what would otherwise show only after the link.
  void check(const std::string& name) const;
  /// Adds the steps, and returns the file that the binary finally is.
  Path run(Steps& steps, const Binary& binary);
  /// Publishes the files that `run` has added since the last call. They follow the binary.
  void publish_added(Steps& steps);
  /// Publishes a file that a person named.
  void publish(Steps& steps, const Path& file, const std::string& name, NamedOutput output);

 private:
  class PluginSteps;

  struct Added {
    Path file;
    std::string name;
    Location where;
  };

  std::shared_ptr<const YamlSteps> yaml_;
  std::shared_ptr<NamedOutputs> outputs_;
  YamlSteps::Wanted wanted_;
  std::vector<Added> added_;
  std::size_t binaries_ = 0;
};

/// `label`, with a number if `taken` has it already.
std::string distinct_label(const std::string& label, std::set<std::string>& taken);

}  // namespace kiln
