#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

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
  using Claim = std::shared_ptr<const void>;

  Claim claim(const std::string& calls);
  bool is_claimed(const std::string& calls);

  std::mutex mutex_;
  /// The calls that each kernel is meant for, for as long as their recipes live.
  std::unordered_map<std::string, Claim::weak_type> claims_;
};

}  // namespace kiln::cann
