#pragma once

#include <array>
#include <memory>
#include <string>

#include "kiln/toolchain.h"

namespace kiln {

/// Asks `recipe` for the steps of one stage.
inline void add_stage(Recipe& recipe, Stage stage, Steps& steps) {
  switch (stage) {
    case Stage::discover:
      return recipe.discover(steps);
    case Stage::generate:
      return recipe.generate(steps);
    case Stage::compile:
      return recipe.compile(steps);
    case Stage::merge:
      return recipe.merge(steps);
    case Stage::link:
      return recipe.link(steps);
    case Stage::describe:
      return recipe.describe(steps);
  }
}

inline constexpr std::array kStagesAfterDiscovery = {Stage::generate, Stage::compile, Stage::merge,
                                                     Stage::link, Stage::describe};

/// The base of a recipe that stands in front of another, and changes or adds to its steps.
class ForwardingRecipe : public Recipe {
 public:
  explicit ForwardingRecipe(std::unique_ptr<Recipe> recipe) : recipe_(std::move(recipe)) {}

  std::string name() const final { return recipe_->name(); }
  void discover(Steps& steps) final { add_steps(Stage::discover, steps); }
  void generate(Steps& steps) final { add_steps(Stage::generate, steps); }
  void compile(Steps& steps) final { add_steps(Stage::compile, steps); }
  void merge(Steps& steps) final { add_steps(Stage::merge, steps); }
  void link(Steps& steps) final { add_steps(Stage::link, steps); }
  void describe(Steps& steps) final { add_steps(Stage::describe, steps); }
  Observer* observer() override { return recipe_->observer(); }

 protected:
  virtual void add_steps(Stage stage, Steps& steps) = 0;
  void forward(Stage stage, Steps& steps) { add_stage(*recipe_, stage, steps); }

 private:
  std::unique_ptr<Recipe> recipe_;
};

}  // namespace kiln
