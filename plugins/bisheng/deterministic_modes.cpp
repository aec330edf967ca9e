#include "bisheng/deterministic_modes.h"

#include <algorithm>

#include "util/text.h"

namespace kiln::cann {
namespace {

/// Keeps the work files and variants of a recipe's second build apart from those of its first.
class SecondBuild final : public Steps {
 public:
  explicit SecondBuild(Steps& steps) : steps_(steps) {}

  void run(Job job) override {
    job.variant = labelled(job.variant);
    for (Arg& arg : job.args) arg.path = moved(arg.path);
    steps_.run(std::move(job));
  }

  void run(Task task) override {
    task.variant = labelled(task.variant);
    for (Path& input : task.inputs) input = moved(input);
    task.output = moved(task.output);
    steps_.run(std::move(task));
  }

  void write(const Path& file, std::string text) override { steps_.write(moved(file), std::move(text)); }

  void then(std::vector<Path> files, Continuation next) override {
    for (Path& file : files) file = moved(file);
    steps_.then(std::move(files), [next = std::move(next)](Steps& later, const auto& contents) {
      SecondBuild second(later);
      next(second, contents);
    });
  }

  /// A work file that the user wants kept is published under its own name.
  void publish(const Path& file, std::string name) override {
    if (boost::ends_with(name, "/" + file.name)) name.insert(name.size() - file.name.size(), kPrefix);
    steps_.publish(moved(file), std::move(name));
  }

  void warn(std::string message) override { steps_.warn(std::move(message)); }

 private:
  static constexpr const char* kPrefix = "other_mode_";

  static Path moved(const Path& path) {
    return path.root == Root::work ? work_file(kPrefix + path.name) : path;
  }
  static std::string labelled(const std::string& variant) {
    return variant + (variant.empty() ? "" : ", ") + "other mode";
  }

  Steps& steps_;
};

/// Names the calls of the runtime in one mode that have the operands of `binary`, within its project.
std::string calls_of(const Binary& binary, bool deterministic) {
  const Location& where = binary.unit.where;
  return (where.file ? *where.file : "") + " " + binary.settings.op_type + binary.operands.lookup_key() +
         (deterministic ? " d=1" : " d=0");
}

}  // namespace

/// Only discovery shows whether the source has a deterministic variant, so one recipe makes both binaries.
class DeterministicModes::PackagedRecipe final : public CannRecipe {
 public:
  PackagedRecipe(Binary binary, Make make, DeterministicModes& modes, Claim claim)
      : CannRecipe(std::move(binary)), make_(std::move(make)), modes_(modes), claim_(std::move(claim)) {}

  void discover(Steps& steps) override {
    // Another kernel of the project, before or after this one, may be its twin for the other mode.
    has_twin_ = has_twin_ || is_other_mode_claimed();
    if (binary_.unit.settings["deterministic"] || has_twin_) {
      first_ = make(binary_.settings.deterministic);
      return first_->discover(steps);
    }
    // A specialization is of the binary with the plain name, whose keys the deterministic one may lack.
    first_ = make(!binary_.specialization);
    first_->scan(steps, [this](Steps& later) { choose(later); });
  }

  void generate(Steps& steps) override { for_each_build(&Recipe::generate, steps); }
  void compile(Steps& steps) override { for_each_build(&Recipe::compile, steps); }
  void merge(Steps& steps) override { for_each_build(&Recipe::merge, steps); }
  void link(Steps& steps) override { for_each_build(&Recipe::link, steps); }
  void describe(Steps& steps) override { for_each_build(&Recipe::describe, steps); }

 private:
  bool is_other_mode_claimed() const {
    return modes_.is_claimed(calls_of(binary_, !binary_.settings.deterministic));
  }

  std::unique_ptr<KernelRecipe> make(bool deterministic) const {
    Binary binary = binary_;
    binary.settings.deterministic = deterministic;
    if (!deterministic || has_twin_) binary.only_mode = deterministic;
    if (first_) binary.warnings.clear();
    return make_(std::move(binary));
  }

  void choose(Steps& steps) {
    const Discovery& found = first_->source().found();
    const auto count = [&](bool mark) {
      return static_cast<std::size_t>(
          std::count_if(found.keys.begin(), found.keys.end(),
                        [&](const TilingKey& key) { return key.deterministic == mark; }));
    };
    const bool lists_only_deterministic_keys =
        !binary_.settings.keys.empty() && count(true) == found.keys.size();
    const bool has_variants =
        (found.deterministic || count(true) + count(false) != 0) && !lists_only_deterministic_keys;
    if (binary_.specialization) {
      keeps_first_ = has_variants;
      if (!has_variants) second_ = make(true);
    } else if (has_variants) {
      keeps_first_ = count(false) == 0;
      first_->rename_files("_deterministic");
      second_ = make(false);
    }
    if (keeps_first_) first_->find_types(steps);
    if (SecondBuild apart(steps); second_) second_->discover(apart);
  }

  void for_each_build(void (Recipe::*stage)(Steps&), Steps& steps) {
    if (keeps_first_) (*first_.*stage)(steps);
    if (SecondBuild apart(steps); second_) (*second_.*stage)(apart);
  }

  const Make make_;
  DeterministicModes& modes_;
  const Claim claim_;
  bool has_twin_ = is_other_mode_claimed();
  std::unique_ptr<KernelRecipe> first_;
  std::unique_ptr<KernelRecipe> second_;
  bool keeps_first_ = true;
};

std::unique_ptr<Recipe> DeterministicModes::recipe_for(Binary binary, Make make) {
  if (!binary.packaged()) return make(std::move(binary));
  // A kernel that cannot be built is refused before anything runs.
  make(binary);
  Claim held = claim(calls_of(binary, binary.settings.deterministic));
  return std::make_unique<PackagedRecipe>(std::move(binary), std::move(make), *this, std::move(held));
}

DeterministicModes::Claim DeterministicModes::claim(const std::string& calls) {
  const std::lock_guard lock(mutex_);
  Claim held = claims_[calls].lock();
  if (!held) claims_[calls] = held = std::make_shared<bool>();
  return held;
}

bool DeterministicModes::is_claimed(const std::string& calls) {
  const std::lock_guard lock(mutex_);
  const auto found = claims_.find(calls);
  return found != claims_.end() && !found->second.expired();
}

}  // namespace kiln::cann
