#include "kiln/operator_compiler.h"

#include <algorithm>
#include <mutex>

#include "engine/json.h"
#include "engine/scratch.h"
#include "engine/settings.h"
#include "ops/operator/binding.h"
#include "ops/operator/call.h"
#include "ops/operator/dot.h"
#include "ops/operator/launch.h"
#include "ops/operator/packages.h"
#include "ops/operator/tiling.h"
#include "pipeline/pipeline.h"
#include "project/kernel_keys.h"
#include "support/install.h"
#include "support/text.h"
#include "support/yaml.h"

namespace kiln {
namespace {

using Purpose = Call::Purpose;
using Role = CompileOptions::Role;

struct Compiled {
  CompiledOperator result;
  OperatorConvention convention;
};

struct Launchable {
  BinarySource source;
  OperatorConvention convention;
};

/// What has been looked up and compiled under one setup.
struct Memo {
  OnceMap<std::string, PrebuiltMatch> matches;
  OnceMap<std::string, std::unique_ptr<const TilingLibrary>> tiling_libraries;
  OnceMap<std::string, Launchable> launchables;
};

std::uint64_t first_key(const Value& kernel) {
  for (const Value& key : kernel["tiling_keys"].items())
    return (key.type() == Value::Type::map ? key.at("key") : key).number();
  return 0;
}

}  // namespace

struct OperatorCompiler::State {
  State(const Session& session, const std::string& soc)
      : session(session),
        platform(session, soc),
        values(merged(
            load_yaml(search_path({}, "", "share/kiln").back() + "/operators/defaults.yaml").at("values"),
            platform.profile.values())),
        chip(engine().targets().resolve(soc).part),
        packages(open_operator_packages(platform)),
        tiling_plugin(platform.find_plugin<TilingPlugin>("packages")),
        scratch(engine().environment()),
        setup(std::make_shared<const Setup>(Setup{CompileOptions(platform)})) {}

  Engine& engine() const { return platform.current_engine(); }

  template <typename Edit>
  void change(Edit edit) {
    const ForkSafeLock lock(mutex);
    Setup changed = *setup;
    edit(changed);
    setup = std::make_shared<const Setup>(std::move(changed));
    memo.emplace();
  }

  std::pair<std::shared_ptr<const Setup>, std::shared_ptr<Memo>> current() {
    const ForkSafeLock lock(mutex);
    return {setup, memo->get()};
  }

  std::vector<std::shared_ptr<const Declared>> kernels_of(const Project& project) const {
    std::vector<std::shared_ptr<const Declared>> kernels;
    for (const Value& kernel : project.document()["kernels"].items()) {
      Declared declared{project.folder(), kernel_keys_on(platform.soc, project, kernel, engine().targets())};
      const Value::Range socs = declared.keys["socs"].items();
      const auto is_ours = [&](const Value& soc) {
        return engine().targets().resolve(soc).soc.name == platform.soc.name;
      };
      if (socs.empty() || std::any_of(socs.begin(), socs.end(), is_ours))
        kernels.push_back(std::make_shared<const Declared>(std::move(declared)));
    }
    return kernels;
  }

  void find_kernel(Call& call) const {
    const Operator& op = call.op;
    const auto at_path = op.path.empty() ? decltype(Setup::kernels)() : kernels_of(Project::load(op.path));
    // A project may list a kernel twice, to give its deterministic form other settings.
    const auto suits_the_mode = [&](const Declared& kernel) {
      const Value& mode = kernel.keys["deterministic"];
      return (mode && mode.boolean()) == call.setup->options.is_on(Role::deterministic);
    };
    std::shared_ptr<const Declared> chosen;
    std::vector<std::string_view> types;
    for (const auto& kernel : op.path.empty() ? call.setup->kernels : at_path) {
      if (types.emplace_back(kernel->op_type()) != op.type) continue;
      const std::string reason = mismatch(op, kernel->keys, values);
      if (!reason.empty()) {
        call.refusal += "\nnote: " + kernel->keys["name"].text() + " in " + kernel->folder + ": " + reason;
      } else if (chosen == nullptr ||
                 (kernel->folder == chosen->folder && !suits_the_mode(*chosen) && suits_the_mode(*kernel))) {
        chosen = kernel;
      }
    }
    if (chosen != nullptr) return void(call.kernel = chosen);
    call.refusal = call.refusal.empty()
                       ? "no project has the operator '" + op.type + "' for " + platform.soc.name +
                             (types.empty() ? "" : suggest(op.type, types))
                       : "no kernel of " + op.type + " serves this call" + call.refusal;
    // A package's index is looser than a declaration, so it must not overrule one.
    if (call.setup->options.is_on(Role::jit) || std::count(types.begin(), types.end(), op.type) != 0)
      throw Error(ErrorKind::configuration, call.refusal);
    call.kernel = std::make_shared<const Declared>();
  }

  const PrebuiltMatch& match(const Call& call, Memo& memo) const {
    const auto search = [&] {
      return packages->match(call.query(call.kernel->keys), call.tiling.binary_key, call.setup->prebuilt);
    };
    // Most packages ignore the attributes, whose values may differ in every call.
    const PrebuiltMatch& first = memo.matches.get(call.signature(), search);
    return first.reads_attributes ? memo.matches.get(call.signature_with_attributes(), search) : first;
  }

  /// Null if neither the kernel nor the prebuilt binary leads to one.
  const TilingLibrary* tiling_library(const Call& call, Memo& memo) const {
    const Value& declared = call.kernel->keys["tiling_library"];
    if (tiling_plugin == nullptr || (!declared && call.prebuilt.empty())) return nullptr;
    const auto open = [&] {
      TilingPlugin::Request request{call.op.type, "", call.prebuilt, chip};
      if (declared) {
        Roots roots;
        roots.bind(Root::project, call.kernel->folder);
        request.library =
            roots.absolute(locate_path(declared, platform.soc.name, roots, engine().environment()));
      }
      return tiling_plugin->open(request, platform.profile, engine().environment());
    };
    return memo.tiling_libraries.get(call.signature() + call.prebuilt, open).get();
  }

  /// The tiling comes from the call, else a registered function, else the operator's library, else the
  /// standard layout. A function can name the prebuilt binary, which in turn leads to the library.
  void find_tiling_and_binary(Call& call, Memo& memo) const {
    const Operator& op = call.op;
    const auto function = call.setup->tiling_functions.find(op.type);
    const bool has_function = function != call.setup->tiling_functions.end();
    const bool is_left_open = !op.tiling_key && op.tiling_data.empty();
    call.tiling = {op.tiling_key.value_or(first_key(call.kernel->keys)), op.tiling_data, op.blocks};
    if (has_function && is_left_open && has_known_shapes(op.inputs)) {
      call.tiling = run_tiling_function(function->second, call.op, values);
      call.is_from_function = true;
      if (has_nothing_to_compute(op)) return;
    }
    if (!call.setup->options.is_on(Role::jit) && call.purpose != Purpose::plan) {
      const PrebuiltMatch& found = match(call, memo);
      call.prebuilt = found.binary;
      if (found.binary.empty() && !call.kernel->keys)
        throw Error(ErrorKind::configuration, call.refusal + found.refusal);
    }
    if (!op.tiling_data.empty()) return;
    const TilingLibrary* library = has_function ? nullptr : tiling_library(call, memo);
    // A kernel that has a tiling function would misread the standard layout.
    if (op.tiling_key && (has_function || library != nullptr) && call.needs_tiling_data())
      refuse(op, "it has a tiling function; give both the tiling key and the data, or neither");
    if (library == nullptr || !is_left_open) return;
    check_left_to_function(op);
    if (has_known_shapes(op.inputs) && has_known_shapes(op.outputs)) {
      call.tiling = library->tile(call.query(call.kernel->keys));
      call.is_from_function = true;
    } else if (call.needs_tiling_data()) {
      refuse(op, "its tiling library needs every shape, those of the outputs too");
    }
  }

  Call prepare(std::shared_ptr<const Setup> under, const Operator& given, Purpose purpose, Memo& memo) const {
    Call call{std::move(under), normalized(given, values), purpose};
    const Operator& op = call.op;
    for (const std::vector<Tensor>* side : {&op.inputs, &op.outputs}) {
      for (const Tensor* tensor : tensors_of(*side)) {
        if (purpose == Purpose::compile && tensor->on_host)
          refuse(op, "tensors in host memory can only be executed");
      }
    }
    if (has_nothing_to_compute(op)) return call;
    check_lists(op);
    find_kernel(call);
    complete_lists(call.op, call.kernel->keys);
    find_tiling_and_binary(call, memo);
    if (!call.is_from_function && call.tiling.data.empty() && call.needs_tiling_data())
      call.tiling.data = standard_tiling(op, call.kernel->keys["attrs"]);
    call.static_shape = call.wants_static_shape() && !call.tiling.data.empty();
    return call;
  }

  /// The kernel's keys for the call's types and the options. Null if no project has it.
  Value keys_for(const Call& call) const {
    const Value& declared = call.kernel->keys;
    if (!declared) return {};
    return call.setup->options.apply(narrowed(declared, call.op, values), call.op,
                                     Targets::toolchain_for(platform.soc, declared["toolchain"]).text());
  }

  /// The one kernel that `call` compiles. Its tiling data, if they are to be constants, go into `folder`.
  Project project_for(const Call& call, const std::string& folder) const {
    if (!call.kernel->keys) throw Error(ErrorKind::configuration, call.refusal);
    const Value& declared = call.kernel->keys;
    const Value keys = keys_for(call);
    Value own = Value::empty(Value::Type::map, declared.where());
    std::vector<std::string> left_out = values["operator_compiler"]["dropped_keys"].texts();
    left_out.insert(left_out.end(), {"name", "socs", "per_soc", "static_shape"});
    for (const Value& field : keys.fields()) {
      const auto is_this = [&](const std::string& key) { return same_key(key, field.key()); };
      if (std::none_of(left_out.begin(), left_out.end(), is_this))
        own.set(field.key(), field, field.key_location());
    }
    if (call.static_shape) {
      const Tiling& tiling = call.tiling;
      write_file(join_path(folder, "tiling.bin"), tiling.data);
      const std::string& blocks = values["operator_compiler"].at("blocks_key").text();
      Value shape = Value::map({{"tiling_key", std::to_string(tiling.key)},
                                {"tiling_data", join_path(folder, "tiling.bin")},
                                {blocks, std::to_string(tiling.blocks)}});
      if (tiling.workspace_size != 0) shape.set("workspace_size", std::to_string(tiling.workspace_size));
      own.set("static_shape", std::move(shape));
    }
    Project project(call.kernel->folder);
    KernelSpec spec{declared["name"].text(), declared.at("source").text()};
    // Under per_soc the keys keep the places where they were written.
    spec.settings = Value::map({{"per_soc", Value::map({{platform.soc.name, own}})}});
    project.add(spec);
    return project;
  }

  void warn(const std::string& message) const {
    if (const EventSink sink = engine().sink_for({})) sink({Event::Kind::warning, "", message});
  }

  Services services_for(const CompileOptions& options) {
    Services services = engine().local_services();
    if (options.is_set(Role::cache_folder)) {
      Options place{engine().environment()};
      place.cache_dir = options.get(Role::cache_folder);
      const auto warn = [this](const std::string& message) { this->warn(message); };
      services.store = stores->get(place.cache_dir, [&] { return open_store(place, warn); }).get();
    }
    if (options.is_set(Role::cache_mode)) services.rebuild = options.get(Role::cache_mode) == "force";
    if (!options.is_on(Role::cache_mode) || options.is_on(Role::keep_files)) services.store = nullptr;
    if (services.store == nullptr) services.remote = nullptr;
    return services;
  }

  Compiled read(const std::string& file, const Call& call) const {
    // The options played no part in a prebuilt binary.
    const bool is_declared = !call.prebuilt.empty() && call.kernel->keys;
    const Value keys = is_declared ? narrowed(call.kernel->keys, call.op, values) : keys_for(call);
    const OperatorConvention convention = packages->convention(call.query(keys), file, call.tiling.key);
    return {{read_file(file), convention.entry, call.prebuilt, call.static_shape}, convention};
  }

  Compiled compile(const Call& call) {
    const CompileOptions& options = call.setup->options;
    if (!call.prebuilt.empty()) return read(call.prebuilt, call);
    const Scratch::Folder folder(scratch, call.identity(), call.op.cancellation);
    BuildRequest request{{platform.soc.name}, {}, "", folder.path()};
    if (options.is_on(Role::keep_files)) {
      request.output_dir = join_path(options.get(Role::keep_folder),
                                     call.op.type + "_" + Digest::of(call.identity()).hex().substr(0, 16));
    }
    const EventSink sink = engine().sink_for({});
    Selection selection = engine().select(project_for(call, folder.path()), request, {});
    RunContext context(services_for(options), call.op.cancellation, "");
    return read(build_one(selection, context, sink).file, call);
  }

  const BinaryRegistry& loader() {
    return registry.get(true, [&] {
      return BinaryRegistry(session, platform.soc.name, [this](const std::string& name) {
        const ForkSafeLock lock(mutex);
        const auto found = binaries.find(name);
        return found == binaries.end() ? std::nullopt : std::optional(found->second);
      });
    });
  }

  Launchable compile_to_launch(const Call& call) {
    if (call.kernel->keys["tiling_header"] && !call.is_from_function && call.op.tiling_data.empty()) {
      warn(call.op.type +
           " has a tiling_header but no tiling function, so it gets the standard tiling data; register a "
           "function or set 'tiling_library'");
    }
    Compiled compiled = compile(call);
    const std::string name = call.op.type + "-" + Digest::of(compiled.result.binary).hex();
    const ForkSafeLock lock(mutex);
    binaries.emplace(name, std::move(compiled.result.binary));
    return {{name, "", "", compiled.convention.kind}, compiled.convention};
  }

  void execute(Call& call, Memo& memo, void* stream) {
    check_executable(call, values);
    const auto& [source, convention] =
        memo.launchables.get(call.identity(), [&] { return compile_to_launch(call); });
    const KernelFunction function = loader().load(source).function(convention.entry);
    const auto open_runtime = [&] {
      const auto* plugin = platform.find_plugin<OperatorRuntimePlugin>("runtime");
      return plugin != nullptr ? plugin->open(platform.profile.values(), engine().environment()) : nullptr;
    };
    launch_operator({call.op, call.tiling, call.is_from_function, convention, values,
                     runtime.get(true, open_runtime).get(), stream,
                     [this](const std::string& message) { warn(message); }},
                    function);
    if (call.op.refresh_shapes) read_output_shapes(call.tiling.data, call.op);
  }

  const Session session;
  const Platform platform;
  const Value values;
  const std::string chip;  ///< Its full name, if the caller gave that.
  const std::unique_ptr<const OperatorPackages> packages;
  const TilingPlugin* const tiling_plugin;
  Scratch scratch;
  PerProcess<OnceMap<std::string, std::unique_ptr<Store>>> stores;
  OnceMap<bool, BinaryRegistry> registry;  ///< Made on first use, so that compiling needs no device.
  OnceMap<bool, std::unique_ptr<const OperatorRuntime>> runtime;
  std::mutex mutex;
  std::map<std::string, std::string> binaries;  ///< What each context loads when it first needs it.
  std::shared_ptr<const Setup> setup;
  std::optional<PerProcess<Memo>> memo{std::in_place};
};

OperatorCompiler::OperatorCompiler(const Session& session, const std::string& soc)
    : state_(std::make_shared<State>(session, soc)) {}

void OperatorCompiler::add_project(const Project& project) const {
  const auto kernels = state_->kernels_of(project);
  state_->change(
      [&](Setup& setup) { setup.kernels.insert(setup.kernels.begin(), kernels.begin(), kernels.end()); });
}

void OperatorCompiler::add_prebuilt(const std::string& folder) const {
  if (!is_folder(folder)) throw Error(ErrorKind::configuration, "there is no folder " + folder);
  state_->change([&](Setup& setup) { setup.prebuilt.insert(setup.prebuilt.begin(), absolute_path(folder)); });
}

void OperatorCompiler::add_tiling(const std::string& type, TilingFunction function) const {
  if (!is_identifier(type)) throw Error(ErrorKind::configuration, "'" + type + "' is no operator type");
  state_->change([&](Setup& setup) {
    setup.tiling_functions.erase(type);
    if (function) setup.tiling_functions.emplace(type, std::move(function));
  });
}

void OperatorCompiler::set_option(const std::string& name, const std::string& value) const {
  state_->change([&](Setup& setup) { setup.options.set(name, value); });
}

std::string OperatorCompiler::option(const std::string& name) const {
  return state_->current().first->options.get(name);
}

Tiling OperatorCompiler::tile(Operator& op) const {
  const auto [setup, memo] = state_->current();
  const Call call = state_->prepare(setup, op, Purpose::tile, *memo);
  if (!has_known_shapes(op.inputs)) refuse(op, "a tiling needs the shapes of all inputs");
  hand_back_shapes(call, op);
  return call.tiling;
}

std::optional<CompiledOperator> OperatorCompiler::compile(const Operator& op) const {
  Memo fresh;
  const Call call = state_->prepare(state_->current().first, op, Purpose::compile, fresh);
  if (has_nothing_to_compute(call.op)) return std::nullopt;
  return state_->compile(call).result;
}

void OperatorCompiler::execute(Operator& op, void* stream) const {
  const auto [setup, memo] = state_->current();
  Call call = state_->prepare(setup, op, Purpose::execute, *memo);
  if (!has_nothing_to_compute(call.op)) state_->execute(call, *memo, stream);
  hand_back_shapes(call, op);
}

std::string OperatorCompiler::dump_plan(const Operator& op, PlanFormat format) const {
  Memo fresh;
  const Call call = state_->prepare(state_->current().first, op, Purpose::plan, fresh);
  if (has_nothing_to_compute(call.op)) return {};
  const Scratch::Folder folder(state_->scratch, call.identity(), op.cancellation);
  BuildRequest request{{state_->platform.soc.name}};
  request.cancellation = op.cancellation;
  const Plan plan = state_->session.plan(state_->project_for(call, folder.path()), request);
  return format == PlanFormat::json ? to_json(plan) : to_dot(plan);
}

void OperatorCompiler::refresh() const {
  bool has_loaded = false;
  state_->change([&](Setup&) { has_loaded = !std::exchange(state_->binaries, {}).empty(); });
  if (has_loaded) state_->loader().unload_all();
}

}  // namespace kiln
