#include "jit/build.h"

#include <sys/utsname.h>

#include <algorithm>

#include "jit/failed_work.h"
#include "jit/library.h"
#include "jit/request.h"
#include "pipeline/forwarding_recipe.h"
#include "pipeline/pipeline.h"
#include "pipeline/yaml/yaml_steps.h"
#include "project/kernel_keys.h"
#include "project/user_options.h"
#include "support/text.h"

namespace kiln {
namespace {

const Soc& soc_of(const JitRequest& request, Targets& targets, const Cancellation& cancellation) {
  if (request.soc.empty()) {
    throw Error(ErrorKind::configuration,
                "the request names no SoC. The choices are auto, " + list_socs(targets.catalog()));
  }
  return targets.resolve(request.soc, cancellation).soc;
}

Value find_preset(const JitOrder& order, SocCatalog& catalog) {
  const std::string& name = order.request.preset;
  if (name.empty()) return {};
  const ToolchainProfile profile(catalog, order.soc, lower(order.toolchain.text()));
  const Value& presets = profile.values()["jit_presets"];
  if (presets[name]) return presets[name];
  std::vector<std::string_view> names;
  for (const Value& preset : presets.fields()) names.emplace_back(preset.key());
  throw Error(ErrorKind::configuration, "the toolchain " + order.toolchain.text() + " has no preset '" +
                                            name + "'" + (names.empty() ? "" : suggest(name, names)));
}

/// A preset may have a variable say where relative sources are.
std::string locate_source(const std::string& source, const Value& preset, const Environment& environment) {
  const Value& sources = preset["sources"];
  if (!sources || source.empty() || starts_with(source, "/")) return source;
  const std::string& root = environment[sources.at("variable").text()];
  return root.empty() ? source : join_path(join_path(root, sources.at("folder").text()), source);
}

Digest identity_of(const JitOrder& order, const Value& preset, const Environment& environment) {
  JitRequest plain = order.request;
  plain.soc = order.soc.name;
  plain.toolchain = lower(order.toolchain.text());
  plain.preset = preset.key();
  plain.source = normal_path(plain.source);
  utsname system{};
  ::uname(&system);
  RecordWriter writer;
  writer(key_of(plain, order.linkage), std::string(system.machine));
  for (const Value& name : preset["variables"].items())
    writer(environment.variables.count(name.text()) != 0, environment[name.text()]);
  return Digest::of(writer.bytes);
}

/// Adds the words that link a library, which is a name or a file.
void add_library(const std::string& library, Unit& unit) {
  const bool is_shared = is_shared_library(library);
  const bool names_a_file = is_shared || ends_with(library, ".a") || ends_with(library, ".o");
  const std::string file = unit.absolute(unit.locate(library));
  if (!contains(library, "/") && !(names_a_file && is_file(file))) {
    unit.options.emplace_back((names_a_file ? "-l:" : "-l") + library);
    return;
  }
  if (!is_file(file)) throw Error(ErrorKind::configuration, "there is no library " + file);
  unit.options.emplace_back(file);
  // For those who load the module's file themselves. The loader would read a colon or a dollar sign as its
  // own syntax.
  const std::string folder(parent_of(file));
  if (is_shared && folder.find_first_of(":$") == npos) append(unit.options, {"-Xlinker", "-rpath=" + folder});
}

Unit unit_of(const JitOrder& order, const Roots& roots) {
  // With no project root, an absolute path stays one, and so means the same from any folder.
  Roots outside;
  outside.bind(Root::toolkit, roots[Root::toolkit]);
  const Variables variables{[toolkit = roots[Root::toolkit]](std::string_view name) {
                              return name == "toolkit" && !toolkit.empty() ? std::optional(toolkit)
                                                                           : std::nullopt;
                            },
                            [] { return std::vector<std::string_view>{"toolkit"}; }};
  Unit unit;
  unit.name = "module";
  unit.entry = order.request.entry;
  unit.source = order.source.empty() ? work_file("source.cpp") : outside.locate(order.source);
  unit.absolute = [roots](const Path& path) { return roots.absolute(path); };
  unit.locate = [outside, variables](const Value& path) {
    return outside.locate(substitute(path.text(), variables, path.where()));
  };
  unit.options = user_options(order.keys, unit, variables, outside);
  unit.settings = Value::map({{"kernel_type", order.keys["kernel_type"]}});
  if (!order.request.preset.empty()) unit.settings.set("preset", order.request.preset);
  const auto& [exports, libraries] = order.linkage;
  if (!exports.empty()) unit.settings.set("exports", Value::list({exports.begin(), exports.end()}));
  for (const std::string& library : libraries) add_library(library, unit);

  if (!order.source.empty() && !is_file(roots.absolute(unit.source)))
    throw Error(ErrorKind::configuration, order.source.find_first_of("{;\n") != npos
                                              ? "'source' names a file; give code as 'source_text'"
                                              : "there is no file " + roots.absolute(unit.source));
  return unit;
}

/// Writes source text into the work folder ahead of another recipe.
class WithSourceText final : public ForwardingRecipe {
 public:
  WithSourceText(std::unique_ptr<Recipe> recipe, const Path& file, const std::string& text)
      : ForwardingRecipe(std::move(recipe)), file_(file), text_(text) {}

 private:
  void add_steps(Stage stage, Steps& steps) override {
    if (stage == Stage::discover) steps.write(file_, text_);
    forward(stage, steps);
  }

  const Path& file_;
  const std::string& text_;
};

/// Whether a file is the user's: one that the command names, or that lies in a folder which it names.
bool is_users(const Path& file, const Job& job) {
  if (file.root != Root::none) return file.root == Root::project;
  return std::any_of(job.args.begin(), job.args.end(), [&](const Arg& arg) {
    if (arg.kind == Arg::Kind::literal || arg.path.root != Root::none) return false;
    const std::string_view folder =
        arg.kind == Arg::Kind::search_folder ? std::string_view(arg.path.name) : parent_of(arg.path.name);
    return starts_with(file.name, std::string(folder) + (ends_with(folder, "/") ? "" : "/"));
  });
}

std::optional<Provenance> provenance_of(const RecipeSteps& recipe, RunContext& context) {
  if (context.store == nullptr) return std::nullopt;
  const BinaryToBuild& binary = recipe.binary();
  Provenance provenance{binary.scope.label(), binary.target->toolchain->summary()};
  for (const Step* step : recipe.steps()) {
    if (step->job() == nullptr) continue;
    const Digest stored = context.build_log.find(step->id).footprint;
    const auto footprint = read_footprint(*context.store, stored);
    if (!footprint) return std::nullopt;
    for (const Footprint::File& file : footprint->files) {
      if (!is_users(file.path, *step->job())) continue;
      provenance.files.push_back(file);
      if (file.path.root == Root::project) provenance.folder = binary.scope.roots[Root::project];
    }
  }
  return provenance;
}

bool may_have_relative_paths(const JitOrder& order) {
  const auto is_relative = [](const std::string& path) { return !path.empty() && path.front() != '/'; };
  const std::vector<std::string>& folders = order.request.include_dirs;
  return is_relative(order.source) || std::any_of(folders.begin(), folders.end(), is_relative) ||
         !order.request.options.empty();
}

JitBinary binary_of(BuiltBinary built, const JitOrder& order, RunContext& context) {
  const RecipeSteps& recipe = built.run->recipes.front();
  JitBinary binary{std::move(built.bytes)};
  if (std::optional<Provenance> provenance = provenance_of(recipe, context))
    binary.record = {order.identity, std::move(*provenance), Digest::of(binary.bytes)};
  for (const Step* step : recipe.steps()) {
    const Job* job = step->job();
    if (job == nullptr || !step->result) continue;
    binary.commands.push_back(command_of(job->program, job->args, step->scope->roots));
    binary.cached = binary.cached && step->result->cached;
    if (binary.why_not_cached.empty()) binary.why_not_cached = step->result->why_not_cached;
  }
  return binary;
}

JitBinary build_in(const Roots& roots, const JitOrder& order, Targets& targets, const Target& target,
                   std::chrono::seconds time_limit, RunContext& context, const EventSink& sink) {
  Unit unit = unit_of(order, roots);
  const std::shared_ptr<const YamlSteps> yaml = YamlSteps::of(targets, target, unit, order.keys, true);
  std::unique_ptr<Recipe> recipe = target.toolchain->module_recipe(unit);
  if (!recipe) {
    throw Error(ErrorKind::configuration, "the toolchain " + target.toolchain_name +
                                              " cannot make a library for the JIT; name another");
  }
  if (order.source.empty())
    recipe = std::make_unique<WithSourceText>(std::move(recipe), unit.source, order.request.source_text);

  Scope scope = make_scope(label_of(order.request), target, unit, roots, {time_limit});
  scope.work_is_temporary = true;
  Selection selection;
  selection.binaries.push_back({&target, &unit, std::move(recipe), std::move(scope)});
  if (yaml) yaml->add_to(selection.binaries.back(), YamlSteps::Wanted::binary);
  return binary_of(build_one(selection, context, sink), order, context);
}

}  // namespace

JitOrder::JitOrder(const JitRequest& request, const Linkage& linkage, Targets& targets,
                   const Environment& environment, const Cancellation& cancellation)
    : request(request),
      linkage(linkage),
      keys(checked_keys(request, linkage)),
      soc(soc_of(request, targets, cancellation)),
      toolchain(request.toolchain.empty() ? Targets::toolchain_for(soc, {}) : Value(request.toolchain)) {
  const Value preset = find_preset(*this, targets.catalog());
  source = locate_source(request.source, preset, environment);
  identity = identity_of(*this, preset, environment);
}

JitBinary build_module(const JitOrder& order, Targets& targets, const Target& target,
                       const JitOptions& options, RunContext& context, const EventSink& sink) {
  for (const std::string& warning : targets.check_profiles(order.soc, target)) {
    if (sink) sink({Event::Kind::warning, "", warning});
  }
  for (bool is_second_try = false;; is_second_try = true) {
    // Tools need some folder to run in. In an empty one, no relative path finds a wrong file.
    std::optional<TemporaryFolder> empty;
    if (!is_folder(options.folder)) empty.emplace(temporary_root(context.environment));
    const std::string gone = "the folder " + options.folder + ", where relative paths start, is gone";
    if (empty && !order.source.empty() && !starts_with(order.source, "/"))
      throw Error(ErrorKind::configuration, "there is no file " + order.source + ": " + gone);

    // Steps make the folders that they need again, so only a file shows that a cleaner has been here.
    TemporaryFolder work(temporary_root(context.environment));
    const std::string witness = join_path(work.path(), ".in-use");
    write_file(witness, "");
    Roots roots = roots_for(target, empty ? empty->path() : options.folder);
    roots.bind(Root::work, work.path());
    try {
      return build_in(roots, order, targets, target, options.time_limit, context, sink);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      const bool lost_a_folder = !is_file(witness) || !is_folder(roots[Root::project]);
      if (lost_a_folder && !is_second_try) continue;
      if (Failure::of(error).cause() == Failure::Cause::cannot_start_tool) throw;
      const Error kept =
          error.command().empty() ? error : keep_failed_work(error, work, context.store, order.identity);
      std::vector<std::string> command = kept.command();
      if (!command.empty() && !empty && may_have_relative_paths(order))
        command.insert(command.begin(), {"env", "-C", options.folder});
      throw Error(kept.kind(), kept.what() + (empty ? "\nnote: " + gone : ""), kept.output(),
                  std::move(command));
    }
  }
}

}  // namespace kiln
