#include "pipeline/selection.h"

#include <algorithm>
#include <map>

#include "pipeline/project_check.h"
#include "pipeline/yaml/yaml_steps.h"
#include "project/command_line_macros.h"
#include "project/kernel_keys.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

using Socs = std::vector<const SocMatch*>;

const SocMatch* find_soc(const Socs& socs, const SocMatch& wanted) {
  const auto found = std::find_if(socs.begin(), socs.end(),
                                  [&](const SocMatch* soc) { return soc->soc.name == wanted.soc.name; });
  return found == socs.end() ? nullptr : *found;
}

std::string describe(const SocMatch& match, const Target& target) {
  std::string text = match.soc.name;
  const Value& note = match.soc.own("note");
  if (!match.part.empty()) {
    text += " (" + match.part + ")";
  } else if (note) {
    text += " (" + note.text() + ")";
  }
  return text + ": " + target.toolchain->summary();
}

/// The SoCs of a list such as `socs`.
struct SocChoice {
  Socs known;
  std::vector<Report::Failure> unknown;  ///< With the spelling for a SoC.

  bool is_given() const { return !known.empty() || !unknown.empty(); }
};

/// The kernel's name; empty if it has none.
std::string name_in(const Value& kernel) {
  const bool has_one = kernel.type() == Value::Type::map && kernel["name"].type() == Value::Type::scalar;
  return has_one ? kernel["name"].text() : "";
}

class Selector {
 public:
  Selector(const Project& project, const BuildRequest& request, Targets& targets,
           const Environment& environment, OnMistake on_mistake)
      : project_(project),
        request_(request),
        targets_(targets),
        environment_(environment),
        on_mistake_(on_mistake) {}

  Selection run() {
    const Value& document = project_.document();
    if (request_.output_dir.empty())
      throw Error(ErrorKind::configuration, "the output folder's name is empty");
    selection_.output_dir = real_path(request_.output_dir);
    chosen_ = resolve(request_.socs.empty() ? document["socs"]
                                            : Value::list({request_.socs.begin(), request_.socs.end()}));
    for (const Report::Failure& chip : chosen_.unknown)
      note_mistake(chip, !request_.socs.empty() || wants_every_soc());

    ProjectCheck check(targets_, likely_toolchains(chosen_.known), selection_.warnings);
    check.check_defaults(document["defaults"]);
    for (const Value& kernel : document["kernels"].items()) choose(kernel, check);
    check_requested_names();
    for (const auto& [keys, soc] : wanted_) try_to_add(keys, *soc);
    count_siblings();

    if (selection_.binaries.empty() && !selection_.failures.empty())
      throw Error(selection_.failures.front().error);
    if (wanted_.empty()) {
      std::string message = "nothing to build: no kernel is meant for the chosen SoCs";
      for (const std::string& warning : selection_.warnings) message += "\n" + warning;
      throw Error(ErrorKind::configuration, message);
    }
    return std::move(selection_);
  }

 private:
  void count_siblings() {
    std::map<std::string, std::size_t> counts;
    for (BinaryToBuild& binary : selection_.binaries)
      ++counts[binary.scope.siblings.source = binary.scope.soc + "/" + binary.unit->source.name];
    for (BinaryToBuild& binary : selection_.binaries)
      binary.scope.siblings.count = counts[binary.scope.siblings.source];
  }

  /// A mistake in what the request leaves out is only a warning.
  void note_mistake(const Report::Failure& mistake, bool is_in_request) {
    const Error& error = mistake.error;
    if (error.kind() == ErrorKind::cancelled || (is_in_request && on_mistake_ == OnMistake::stop))
      throw Error(error);
    if (is_in_request) {
      selection_.failures.push_back(mistake);
    } else {
      selection_.warnings.insert("left out of this build: " + std::string(error.what()));
    }
  }

  SocChoice resolve(const Value& spellings) {
    SocChoice choice;
    for (const Value& spelling : spellings.items()) {
      const std::string& text = spelling.text();
      try {
        const SocMatch& match = targets_.resolve(spelling, request_.cancellation);
        if (find_soc(choice.known, match) == nullptr) choice.known.push_back(&match);
      } catch (const Error& error) {
        choice.unknown.push_back({{text}, error});
      }
    }
    return choice;
  }

  const Value& own_socs(const Value& kernel) const {
    return kernel["socs"] ? kernel["socs"] : project_.document()["defaults"]["socs"];
  }

  /// Whether the request takes in each SoC of the project's list.
  bool wants_every_soc() const {
    const Value::Range kernels = project_.document()["kernels"].items();
    return request_.kernels.empty() || std::any_of(kernels.begin(), kernels.end(), [&](const Value& kernel) {
             return is_requested(kernel) && own_socs(kernel).items().empty();
           });
  }

  /// Checks a kernel, and notes the SoCs for which it is wanted.
  void choose(const Value& kernel, ProjectCheck& check) {
    bool is_in_request = is_requested(kernel);
    SocChoice own;
    try {
      own = resolve(own_socs(kernel));
      Socs socs;
      for (const SocMatch* soc : chosen_.is_given() ? chosen_.known : own.known) {
        if (!own.is_given() || find_soc(own.known, *soc) != nullptr) socs.push_back(soc);
      }
      if (is_in_request && socs.empty()) skip(kernel);
      is_in_request = is_in_request && (request_.socs.empty() || !socs.empty());

      check.check_kernel(kernel);
      kernel.at("name").text();
      if (!project_.document()["defaults"]["source"] && !kernel["per_soc"]) kernel.at("source");
      if (is_in_request && !chosen_.is_given() && !own.is_given()) {
        throw Error(ErrorKind::configuration,
                    "no SoC was chosen; give --soc, or 'socs' in the project. The choices are auto, " +
                        list_socs(targets_.catalog()));
      }
      for (const SocMatch* soc : is_in_request ? socs : Socs{})
        wanted_.emplace_back(kernel_keys_on(soc->soc, project_, kernel, targets_), soc);
    } catch (const Error& error) {
      note_mistake({{name_in(kernel)}, error}, is_in_request);
    }
    for (const Report::Failure& chip : own.unknown)
      note_mistake({{name_in(kernel), chip.step.binary}, chip.error}, is_in_request && request_.socs.empty());
  }

  std::set<std::string> likely_toolchains(const Socs& socs) const {
    if (!request_.toolchain.empty()) return {lower(request_.toolchain)};
    std::set<std::string> names;
    for (const SocMatch* match : socs) names.insert(lower(Targets::toolchain_for(match->soc, {}).text()));
    return names;
  }

  void check_requested_names() const {
    std::vector<std::string> names;
    for (const Value& kernel : project_.document()["kernels"].items()) names.push_back(name_in(kernel));
    for (const std::string& name : request_.kernels) {
      if (std::find(names.begin(), names.end(), name) != names.end()) continue;
      throw Error(ErrorKind::configuration,
                  "the project has no kernel '" + name + "'" + suggest(name, {names.begin(), names.end()}));
    }
  }

  bool is_requested(const Value& kernel) const {
    const std::vector<std::string>& names = request_.kernels;
    return names.empty() || std::find(names.begin(), names.end(), name_in(kernel)) != names.end();
  }

  /// A kernel that the user asked for by name must not be left out in silence.
  void skip(const Value& kernel) {
    if (!request_.kernels.empty()) {
      selection_.warnings.insert("the kernel '" + name_in(kernel) + "' is not meant for the chosen SoCs");
    }
  }

  const Target& open(const Value& keys, const SocMatch& soc) {
    const Target& target =
        targets_.open(soc.soc, request_.toolchain.empty() ? keys["toolchain"] : Value(request_.toolchain));
    if (std::find(selection_.targets.begin(), selection_.targets.end(), &target) != selection_.targets.end())
      return target;
    const std::vector<std::string> layouts = target.toolchain->layouts();
    if (!request_.layout.empty() &&
        std::find(layouts.begin(), layouts.end(), request_.layout) == layouts.end()) {
      throw Error(ErrorKind::configuration,
                  "the toolchain " + target.toolchain_name + " has no layout '" + request_.layout + "'" +
                      (layouts.empty() ? "; it has only the plain one, so leave --layout out"
                                       : suggest(request_.layout, {layouts.begin(), layouts.end()})));
    }
    selection_.warnings.merge(targets_.check_profiles(soc.soc, target, project_.document()));
    selection_.targets.push_back(&target);
    selection_.notes.push_back(describe(soc, target));
    return target;
  }

  void try_to_add(const Value& keys, const SocMatch& soc) {
    const std::size_t before = selection_.binaries.size();
    try {
      add(keys, soc);
    } catch (const Error& error) {
      while (selection_.binaries.size() != before) selection_.binaries.pop_back();
      note_mistake({{name_in(keys), soc.soc.name}, error}, true);
    }
  }

  void add(const Value& keys, const SocMatch& soc) {
    const Target& target = open(keys, soc);
    const Roots roots = roots_for(target, project_.folder());
    Unit& unit = selection_.units.emplace_back(
        make_unit(keys, soc.soc.name, roots, environment_, selection_.warnings));
    CommandLineMacros::drop_rivals(project_, roots, unit.options);
    unit.layout = request_.layout;
    for (const ToolchainPlugin::Setting& setting : target.settings) {
      if (unit.settings[setting.name] && setting.check) setting.check(unit.settings[setting.name]);
    }

    const std::shared_ptr<const YamlSteps> yaml = YamlSteps::of(targets_, target, unit, keys);
    const std::string folder = lower(soc.soc.name);
    for (std::unique_ptr<Recipe>& recipe : target.toolchain->recipes(unit)) {
      Scope scope =
          make_scope(recipe->name(), target, unit, roots, {time_limit_of(keys), retry_mode_of(keys)});
      const auto [first, is_new] = owners_.try_emplace(folder + "/" + scope.binary, unit.where);
      if (!is_new) {
        keys["name"].fail("two kernels would both be written to " + first->first +
                          (first->second.file ? "; the other is at " + first->second.str() : ""));
      }
      scope.roots.bind(Root::work, join_path(selection_.output_dir, ".kiln/" + first->first));
      selection_.binaries.push_back(
          {&target, &unit, std::move(recipe), std::move(scope), join_path(selection_.output_dir, folder)});
      if (yaml) yaml->add_to(selection_.binaries.back(), YamlSteps::Wanted::all_files);
    }
  }

  const Project& project_;
  const BuildRequest& request_;
  Targets& targets_;
  const Environment& environment_;
  const OnMistake on_mistake_;
  SocChoice chosen_;
  std::vector<std::pair<Value, const SocMatch*>> wanted_;
  Selection selection_;
  std::map<std::string, Location> owners_;
};

}  // namespace

const NamedOutput* BinaryToBuild::named_output(const std::string& name) const {
  return named_outputs && named_outputs->count(name) != 0 ? &named_outputs->at(name) : nullptr;
}

Roots roots_for(const Target& target, const std::string& folder) {
  Roots roots;
  roots.bind(Root::project, folder);
  roots.bind(Root::toolkit, target.toolchain->toolkit());
  return roots;
}

Scope make_scope(std::string name, const Target& target, const Unit& unit, Roots roots,
                 const Limits& limits) {
  const auto retry_policy = [&target, &unit, mode = limits.retries] {
    return target.profile->retry_policy(unit, mode);
  };
  return {std::move(name), target.profile->soc(), std::move(roots),  limits.time,
          retry_policy,    target.toolchain_name, target.plugin_file};
}

Value kernel_keys_on(const Soc& soc, const Project& project, const Value& kernel, Targets& targets) {
  // A name that is also in `socs` is a chip that this kiln lacks. Any other may be a misspelling of this SoC.
  const auto names_this_soc = [&](const Value& overrides) {
    try {
      return targets.resolve(Value(overrides.key(), overrides.key_location())).soc.name == soc.name;
    } catch (const Error&) {
      for (const Value* owner : {&kernel, &project.document()["defaults"], &project.document()}) {
        for (const std::string& listed : (*owner)["socs"].texts()) {
          if (same_key(listed, overrides.key())) return false;
        }
      }
      throw;
    }
  };
  Value keys;
  for (const Value* layer : {&project.document()["defaults"], &kernel}) {
    keys = overlay_kernel(keys, *layer);
    for (const Value& overrides : (*layer)["per_soc"].fields()) {
      if (names_this_soc(overrides) && overrides) keys = overlay_kernel(keys, overrides);
    }
  }
  return CommandLineMacros::apply(project, std::move(keys));
}

Selection select(const Project& project, const BuildRequest& request, Targets& targets,
                 const Environment& environment, OnMistake on_mistake) {
  return Selector(project, request, targets, environment, on_mistake).run();
}

}  // namespace kiln
