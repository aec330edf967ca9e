#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "bisheng/kernel_recipe.h"

namespace kiln::cann {

/// Chooses the deterministic modes of a package's binaries as the vendor's tools do. A source that declares
/// nothing is built once, as deterministic, for all calls. One that declares a deterministic variant is built
/// in both modes. The key `deterministic` overrides that.
class DeterministicModes {
 public:
  /// Gives the recipe of a binary whose mode is chosen.
  using Make = std::function<std::unique_ptr<KernelRecipe>(Binary)>;

  /// This must outlive the recipe.
  std::unique_ptr<Recipe> recipe_for(Binary binary, Make make);

 private:
  class PackagedRecipe;

  bool is_claimed(const std::string& calls);

  std::mutex mutex_;
  /// The calls that kernels with `deterministic: true` serve, for as long as their recipes live.
  std::vector<std::weak_ptr<const std::string>> claims_;
};

}  // namespace kiln::cann
