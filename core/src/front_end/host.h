#pragma once

#include <chrono>

#include "engine/engine.h"
#include "kiln/front_end.h"

namespace kiln {

/// Runs a front end's recipes in a temporary folder, within the limits that all of the machine's calls share.
class FrontEndHost final : public FrontEnd::Host {
 public:
  /// `engine` and `limiter` outlive it. `plugin_file` holds the code of the recipes' Tasks. Calls with one
  /// `name` share a build log.
  FrontEndHost(Engine& engine, JobLimiter& limiter, std::string plugin_file, std::string name,
               Cancellation cancellation)
      : engine_(engine),
        limiter_(limiter),
        plugin_file_(std::move(plugin_file)),
        name_(std::move(name)),
        cancellation_(std::move(cancellation)) {}

  const Profile& open(const std::string& part, const std::string& toolchain) override;
  std::vector<FrontEnd::File> build(const KernelSpec& kernel, const MakeRecipe& make_recipe,
                                    Product product) override;

  /// What the tools printed and what kiln warns of. It is held back, as the call may yet be handed over.
  std::vector<Event> messages;
  std::size_t jobs_run = 0;
  std::chrono::milliseconds time_saved{};

 private:
  Engine& engine_;
  JobLimiter& limiter_;
  const std::string plugin_file_;
  const std::string name_;
  const Cancellation cancellation_;
  const Target* target_ = nullptr;
  std::optional<RunContext> context_;
};

}  // namespace kiln
