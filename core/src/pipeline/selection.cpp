#include "pipeline/selection.h"

#include <algorithm>
#include <map>

#include "pipeline/project_check.h"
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

class Selector {
 public:
  Selector(const Project& project, const BuildRequest& request, Targets& targets,
           const Environment& environment)
      : project_(project), request_(request), targets_(targets), environment_(environment) {}

  Selection run() {
    const Value& document = project_.document();
    if (request_.output_dir.empty())
      throw Error(ErrorKind::configuration, "the output folder's name is empty");
    selection_.output_dir = real_path(request_.output_dir);
    const Socs chosen = resolve(
        request_.socs.empty() ? document["socs"] : Value::list({request_.socs.begin(), request_.socs.end()}));
    check_project(project_, likely_toolchains(chosen), targets_, selection_.warnings);
    check_kernel_names();

    std::vector<std::pair<Value, const SocMatch*>> wanted;
    for (const Value& declared : document["kernels"].items()) {
      const Socs own = resolve(declared["socs"] ? declared["socs"] : document["defaults"]["socs"]);
      if (!is_requested(declared)) continue;
      if (chosen.empty() && own.empty()) {
        throw Error(ErrorKind::configuration,
                    "no SoC was chosen; give --soc, or 'socs' in the project. The choices are auto, " +
                        list_socs(targets_.catalog()));
      }
      const std::size_t before = wanted.size();
      for (const SocMatch* soc : chosen.empty() ? own : chosen) {
        if (own.empty() || find_soc(own, *soc) != nullptr)
          wanted.emplace_back(kernel_keys_on(soc->soc, project_, declared, targets_), soc);
      }
      if (wanted.size() == before) skip(declared);
    }
    if (wanted.empty())
      throw Error(ErrorKind::configuration, "nothing to build: no kernel is meant for the chosen SoCs");
    for (const auto& [keys, soc] : wanted) add(keys, *soc);
    return std::move(selection_);
  }

 private:
  Socs resolve(const Value& spellings) {
    Socs socs;
    for (const Value& spelling : spellings.items()) {
      const SocMatch& match = targets_.resolve(spelling, request_.cancellation);
      if (find_soc(socs, match) == nullptr) socs.push_back(&match);
    }
    return socs;
  }

  std::set<std::string> likely_toolchains(const Socs& socs) const {
    if (!request_.toolchain.empty()) return {lower(request_.toolchain)};
    std::set<std::string> names;
    for (const SocMatch* match : socs) names.insert(lower(Targets::toolchain_for(match->soc, {}).text()));
    return names;
  }

  void check_kernel_names() const {
    std::vector<std::string_view> names;
    for (const Value& kernel : project_.document()["kernels"].items()) {
      names.emplace_back(kernel.at("name").text());
      if (!project_.document()["defaults"]["source"] && !kernel["per_soc"]) kernel.at("source");
    }
    for (const std::string& name : request_.kernels) {
      if (std::find(names.begin(), names.end(), name) != names.end()) continue;
      throw Error(ErrorKind::configuration,
                  "the project has no kernel '" + name + "'" + suggest(name, names));
    }
  }

  bool is_requested(const Value& kernel) const {
    const std::vector<std::string>& names = request_.kernels;
    return names.empty() || std::find(names.begin(), names.end(), kernel["name"].text()) != names.end();
  }

  /// A kernel that the user asked for by name must not be left out in silence.
  void skip(const Value& kernel) {
    if (!request_.kernels.empty()) {
      selection_.warnings.insert("the kernel '" + kernel["name"].text() +
                                 "' is not meant for the chosen SoCs");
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
      throw Error(ErrorKind::configuration, "the toolchain " + target.toolchain_name + " has no layout '" +
                                                request_.layout + "'" +
                                                suggest(request_.layout, {layouts.begin(), layouts.end()}));
    }
    selection_.targets.push_back(&target);
    selection_.notes.push_back(describe(soc, target));
    return target;
  }

  void add(const Value& keys, const SocMatch& soc) {
    const Target& target = open(keys, soc);
    const Roots roots = roots_for(target, project_.folder());
    Unit& unit = selection_.units.emplace_back(
        make_unit(keys, soc.soc.name, roots, environment_, selection_.warnings));
    unit.layout = request_.layout;
    for (const ToolchainPlugin::Setting& setting : target.settings) {
      if (unit.settings[setting.name] && setting.check) setting.check(unit.settings[setting.name]);
    }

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
    }
  }

  const Project& project_;
  const BuildRequest& request_;
  Targets& targets_;
  const Environment& environment_;
  Selection selection_;
  std::map<std::string, Location> owners_;
};

}  // namespace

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
  Value keys;
  for (const Value* layer : {&project.document()["defaults"], &kernel}) {
    keys = overlay_kernel(keys, *layer);
    for (const Value& overrides : (*layer)["per_soc"].fields()) {
      const SocMatch& named = targets.resolve(Value(overrides.key(), overrides.key_location()));
      if (named.soc.name == soc.name && overrides) keys = overlay_kernel(keys, overrides);
    }
  }
  return keys;
}

Selection select(const Project& project, const BuildRequest& request, Targets& targets,
                 const Environment& environment) {
  return Selector(project, request, targets, environment).run();
}

}  // namespace kiln
