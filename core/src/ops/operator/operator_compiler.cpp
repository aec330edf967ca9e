#include "kiln/operator_compiler.h"

#include <algorithm>
#include <mutex>

#include "engine/json.h"
#include "engine/scratch.h"
#include "engine/settings.h"
#include "kiln/package_plugin.h"
#include "ops/operator/binding.h"
#include "ops/operator/dot.h"
#include "ops/operator/options.h"
#include "pipeline/pipeline.h"
#include "project/kernel_keys.h"
#include "support/install.h"
#include "support/record.h"
#include "support/text.h"
#include "support/yaml.h"

namespace kiln {
namespace {

using Role = CompileOptions::Role;

/// A kernel of a project, with the keys that it has on this SoC.
struct Declared {
  std::string folder;
  Value keys;

  const std::string& op_type() const { return (keys["op_type"] ? keys["op_type"] : keys.at("name")).text(); }
};

struct Compiled {
  CompiledOperator result;
  CallingConvention convention;
};

struct Launchable {
  BinarySource source;
  CallingConvention convention;
};

/// All that a caller has set. A change makes a new one, so each request sees one state from start to end.
struct Setup {
  CompileOptions options;
  std::vector<std::shared_ptr<const Declared>> kernels;
  std::vector<std::string> prebuilt;
};

/// One request, worked out.
struct Call {
  std::shared_ptr<const Setup> setup;
  Operator op;
  std::shared_ptr<const Declared> kernel;  ///< Without keys if only a prebuilt binary can serve.
  std::string refusal;                     ///< Why that is.
  bool static_shape = false;
  std::uint64_t key = 0;
  std::string tiling;

  /// Tells it from the calls that need another binary under the same setup.
  std::string identity() const {
    RecordWriter writer;
    writer(op.type, op.path, op.engine, setup->options.mode_number(op), key, static_shape ? tiling : "",
           static_shape ? op.blocks : 0, op.inputs.size());
    for (const std::vector<Tensor>* side : {&op.inputs, &op.outputs}) {
      for (const Tensor& tensor : *side) writer(tensor.dtype, tensor.format);
    }
    writer(kernel->folder, kernel->keys ? kernel->keys["name"].text() : "");
    return std::move(writer.bytes);
  }
};

bool has_nothing_to_compute(const Operator& op) {
  return !op.outputs.empty() && std::all_of(op.outputs.begin(), op.outputs.end(), is_empty);
}

std::uint64_t first_key(const Value& kernel) {
  for (const Value& key : kernel["tiling_keys"].items())
    return (key.type() == Value::Type::map ? key.at("key") : key).number();
  return 0;
}

void check_executable(const Call& call, const Value& values) {
  const auto refuse = [&](const std::string& reason) {
    throw Error(ErrorKind::configuration, "cannot execute " + call.op.type + ": " + reason);
  };
  if (call.op.refresh_shapes && !call.op.tiling_data.empty())
    refuse("shapes are refreshed through the standard tiling data, so it can have none of its own");
  if (!has_known_shapes({"", call.op.inputs, call.op.refresh_shapes ? call.op.inputs : call.op.outputs}))
    refuse("a shape is not known; only an output's may be, with refresh_shapes");
  for (const std::vector<Tensor>* side : {&call.op.inputs, &call.op.outputs}) {
    for (const Tensor& tensor : *side) {
      if (!is_empty(tensor) && tensor.data == nullptr) refuse("a tensor that is not empty has no data");
    }
  }
  for (const char* side : {"inputs", "outputs"}) {
    for (const Value& operand : call.kernel->keys[side].items()) {
      if (operand["param"] && same_key(operand["param"].text(), "dynamic"))
        refuse("kiln does not pass lists of tensors; compile it, and launch it through a BinaryRegistry");
    }
  }
  for (const Value& reason : values["operator_compiler"]["compile_only_keys"].fields()) {
    if (call.kernel->keys[reason.key()]) refuse(reason.text());
  }
}

/// The result points into `call` and `status`.
std::vector<Argument> arguments_of(Call& call, const CallingConvention& convention,
                                   const std::string& status) {
  std::vector<Argument> arguments;
  if (convention.sync_address_first) arguments.push_back({Argument::Kind::sync_address});
  for (const std::vector<Tensor>* side : {&call.op.inputs, &call.op.outputs}) {
    const auto kind = side == &call.op.inputs ? Argument::Kind::host_input : Argument::Kind::host_output;
    for (const Tensor& tensor : *side) {
      if (tensor.dtype.empty() && !convention.passes_absent_operands) continue;
      arguments.push_back(is_empty(tensor) ? Argument()
                          : tensor.on_host ? Argument{kind, 0, tensor.data, tensor.size}
                                           : Argument::address(tensor.data));
    }
  }
  arguments.push_back(Argument::address(call.op.workspace));
  if (convention.passes_tiling) {
    const auto kind = call.op.refresh_shapes ? Argument::Kind::host_output : Argument::Kind::host_input;
    arguments.push_back(call.tiling.empty() ? Argument()
                                            : Argument{kind, 0, call.tiling.data(), call.tiling.size()});
  }
  if (!status.empty()) arguments.push_back(Argument::input(status.data(), status.size()));
  return arguments;
}

}  // namespace

struct OperatorCompiler::State {
  /// What `execute` has compiled under one setup.
  using Memo = OnceMap<std::string, Launchable>;

  State(const Session& session, const std::string& soc)
      : session(session),
        platform(session, soc),
        values(merged(
            load_yaml(search_path({}, "", "share/kiln").back() + "/operators/defaults.yaml").at("values"),
            platform.profile.values())),
        engine(*platform.engine),
        packages(platform.plugin<PackagePlugin>("packages").open(platform.profile, engine.environment())),
        scratch(engine.environment()["TMPDIR"]),
        setup(std::make_shared<const Setup>(Setup{CompileOptions(platform)})) {}

  template <typename Edit>
  void change(Edit edit) {
    const std::lock_guard lock(mutex);
    Setup changed = *setup;
    edit(changed);
    setup = std::make_shared<const Setup>(std::move(changed));
    memo = std::make_shared<Memo>();
  }

  std::pair<std::shared_ptr<const Setup>, std::shared_ptr<Memo>> current() {
    const std::lock_guard lock(mutex);
    return {setup, memo};
  }

  std::vector<std::shared_ptr<const Declared>> kernels_of(const Project& project) const {
    std::vector<std::shared_ptr<const Declared>> kernels;
    for (const Value& kernel : project.document()["kernels"].items()) {
      Declared declared{project.folder(), kernel_keys_on(platform.soc, project, kernel, engine.targets())};
      const Value::Range socs = declared.keys["socs"].items();
      const auto is_ours = [&](const Value& soc) {
        return engine.targets().resolve(soc).soc.name == platform.soc.name;
      };
      if (socs.empty() || std::any_of(socs.begin(), socs.end(), is_ours))
        kernels.push_back(std::make_shared<const Declared>(std::move(declared)));
    }
    return kernels;
  }

  void find_kernel(Call& call) const {
    const Operator& op = call.op;
    const auto at_path = op.path.empty() ? decltype(Setup::kernels)() : kernels_of(Project::load(op.path));
    std::vector<std::string_view> types;
    for (const auto& kernel : op.path.empty() ? call.setup->kernels : at_path) {
      if (types.emplace_back(kernel->op_type()) != op.type) continue;
      const std::string reason = mismatch(op, kernel->keys, values);
      if (reason.empty()) return void(call.kernel = kernel);
      call.refusal += "\nnote: " + kernel->keys["name"].text() + " in " + kernel->folder + ": " + reason;
    }
    call.refusal = call.refusal.empty()
                       ? "no project has the operator '" + op.type + "' for " + platform.soc.name +
                             (types.empty() ? "" : suggest(op.type, types))
                       : "no kernel of " + op.type + " serves this call" + call.refusal;
    // A package's index is looser than a declaration, so it must not overrule one.
    if (call.setup->options.is_on(Role::jit) || std::count(types.begin(), types.end(), op.type) != 0)
      throw Error(ErrorKind::configuration, call.refusal);
    call.kernel = std::make_shared<const Declared>();
  }

  Call prepare(std::shared_ptr<const Setup> under, const Operator& op, bool to_execute) const {
    Call call{std::move(under), normalized(op, values)};
    for (const std::vector<Tensor>* side : {&op.inputs, &op.outputs}) {
      if (!to_execute && std::any_of(side->begin(), side->end(), [](const Tensor& t) { return t.on_host; }))
        throw Error(ErrorKind::configuration, op.type + ": tensors in host memory can only be executed");
    }
    if (has_nothing_to_compute(op)) return call;
    find_kernel(call);
    call.static_shape =
        call.setup->options.is_on(Role::jit) && !op.generalize && !op.refresh_shapes && has_known_shapes(op);
    call.key = op.tiling_key.value_or(first_key(call.kernel->keys));
    call.tiling = op.tiling_data;
    if (call.tiling.empty() && (to_execute || call.static_shape))
      call.tiling = standard_tiling(call.op, call.kernel->keys["attrs"]);
    call.static_shape = call.static_shape && !call.tiling.empty();
    return call;
  }

  /// The one kernel that `call` compiles. Its tiling data, if they are to be constants, go into `folder`.
  Project project_for(const Call& call, const std::string& folder) const {
    if (!call.kernel->keys) throw Error(ErrorKind::configuration, call.refusal);
    const Value& declared = call.kernel->keys;
    const Value keys =
        call.setup->options.apply(narrowed(declared, call.op), call.op,
                                  Targets::toolchain_for(platform.soc, declared["toolchain"]).text());
    Value own = Value::empty(Value::Type::map, declared.where());
    std::vector<std::string> left_out = values["operator_compiler"]["dropped_keys"].texts();
    left_out.insert(left_out.end(), {"name", "socs", "per_soc", "static_shape"});
    for (const Value& field : keys.fields()) {
      const auto is_this = [&](const std::string& key) { return same_key(key, field.key()); };
      if (std::none_of(left_out.begin(), left_out.end(), is_this))
        own.set(field.key(), field, field.key_location());
    }
    if (call.static_shape) {
      write_file(join_path(folder, "tiling.bin"), call.tiling);
      const std::string& blocks = values["operator_compiler"].at("blocks_key").text();
      own.set("static_shape", Value::map({{"tiling_key", std::to_string(call.key)},
                                          {"tiling_data", join_path(folder, "tiling.bin")},
                                          {blocks, std::to_string(call.op.blocks)}}));
    }
    Project project(call.kernel->folder);
    KernelSpec spec{declared["name"].text(), declared.at("source").text()};
    // Under per_soc the keys keep the places where they were written.
    spec.settings = Value::map({{"per_soc", Value::map({{platform.soc.name, own}})}});
    project.add(spec);
    return project;
  }

  void warn(const std::string& message) const {
    if (const EventSink sink = engine.sink_for({})) sink({Event::Kind::warning, "", message});
  }

  Services services_for(const CompileOptions& options) {
    Services services = engine.local_services();
    if (options.is_set(Role::cache_folder)) {
      Options place{engine.environment()};
      place.cache_dir = options.get(Role::cache_folder);
      const auto warn = [this](const std::string& message) { this->warn(message); };
      services.store = stores.get(place.cache_dir, [&] { return open_store(place, warn); }).get();
    }
    if (options.is_set(Role::cache_mode)) services.rebuild = options.get(Role::cache_mode) == "force";
    if (!options.is_on(Role::cache_mode) || options.is_on(Role::keep_files)) services.store = nullptr;
    if (services.store == nullptr) services.remote = nullptr;
    return services;
  }

  Compiled read(const std::string& file, const Call& call, bool is_prebuilt) const {
    const CallingConvention convention = packages->convention(file, call.key);
    return {{read_file(file), convention.entry, is_prebuilt ? file : "", call.static_shape}, convention};
  }

  Compiled compile(const Call& call) {
    const CompileOptions& options = call.setup->options;
    if (!options.is_on(Role::jit)) {
      const PrebuiltQuery query{call.op, call.kernel->keys, options.is_on(Role::deterministic),
                                options.mode_number(call.op)};
      if (const auto file = packages->find_prebuilt(query, call.setup->prebuilt))
        return read(*file, call, true);
    }
    const Scratch::Folder folder(scratch, call.identity(), call.op.cancellation);
    BuildRequest request{{platform.soc.name}, {}, "", folder.path()};
    if (options.is_on(Role::keep_files)) {
      request.output_dir = join_path(options.get(Role::keep_folder),
                                     call.op.type + "_" + Digest::of(call.identity()).hex().substr(0, 16));
    }
    const EventSink sink = engine.sink_for({});
    Selection selection = engine.select(project_for(call, folder.path()), request, {});
    RunContext context(services_for(options), call.op.cancellation, "");
    return read(build_one(selection, context, sink).file, call, false);
  }

  const BinaryRegistry& loader() {
    return registry.get(true, [&] {
      return BinaryRegistry(session, platform.soc.name, [this](const std::string& name) {
        const std::lock_guard lock(mutex);
        const auto found = binaries.find(name);
        return found == binaries.end() ? std::nullopt : std::optional(found->second);
      });
    });
  }

  Launchable compile_to_launch(const Call& call) {
    Compiled compiled = compile(call);
    const std::string name = call.op.type + "-" + Digest::of(compiled.result.binary).hex();
    const std::lock_guard lock(mutex);
    binaries.emplace(name, std::move(compiled.result.binary));
    return {{name, "", "", compiled.convention.kind}, compiled.convention};
  }

  const Session session;
  const Platform platform;
  const Value values;
  Engine& engine;
  const std::unique_ptr<const Packages> packages;
  Scratch scratch;
  OnceMap<std::string, std::unique_ptr<Store>> stores;
  OnceMap<bool, BinaryRegistry> registry;  ///< Made on first use, so that compiling needs no device.
  std::mutex mutex;
  std::map<std::string, std::string> binaries;  ///< What each context loads when it first needs it.
  std::shared_ptr<const Setup> setup;
  std::shared_ptr<Memo> memo = std::make_shared<Memo>();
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

void OperatorCompiler::set_option(const std::string& name, const std::string& value) const {
  state_->change([&](Setup& setup) { setup.options.set(name, value); });
}

std::string OperatorCompiler::option(const std::string& name) const {
  return state_->current().first->options.get(name);
}

std::optional<CompiledOperator> OperatorCompiler::compile(const Operator& op) const {
  const Call call = state_->prepare(state_->current().first, op, false);
  if (has_nothing_to_compute(op)) return std::nullopt;
  return state_->compile(call).result;
}

void OperatorCompiler::execute(Operator& op, void* stream) const {
  const auto [setup, memo] = state_->current();
  Call call = state_->prepare(setup, op, true);
  if (has_nothing_to_compute(op)) return;
  check_executable(call, state_->values);
  const auto& [source, convention] =
      memo->get(call.identity(), [&] { return state_->compile_to_launch(call); });
  const KernelFunction function = state_->loader().load(source).function(convention.entry);
  const std::string status(convention.status_size, '\0');
  function.launch(arguments_of(call, convention, status), op.blocks, stream);
  if (op.refresh_shapes) read_output_shapes(call.tiling, op);
}

std::string OperatorCompiler::dump_plan(const Operator& op, PlanFormat format) const {
  const Call call = state_->prepare(state_->current().first, op, true);
  if (has_nothing_to_compute(op)) return {};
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
