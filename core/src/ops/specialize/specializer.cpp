#include "kiln/specializer.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "engine/platform.h"
#include "engine/scratch.h"
#include "gnu/flags.h"
#include "kiln/package_plugin.h"
#include "ops/specialize/validation.h"
#include "pipeline/pipeline.h"
#include "pipeline/yaml/yaml_steps.h"
#include "support/record.h"
#include "support/text.h"
#include "support/yaml.h"

namespace kiln {
namespace {

/// A foreign build's manifest, or else one binary of a project.
struct Resource {
  std::shared_ptr<const KernelManifest> manifest;
  std::shared_ptr<const Project> project;
  BuildRequest build;  ///< Selects the binary's kernel.
  std::string binary;
};

/// The JSON files below a folder, by stem.
std::map<std::string, std::string> sidecars_in(const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const std::string& file : entries_below(folder)) {
    if (extension_of(file) == ".json") files.emplace(stem_of(file), file);
  }
  return files;
}

std::uint64_t key_of(const std::string& entry, const std::string& binary) {
  const std::string prefix = binary + "_";
  const auto key = starts_with(entry, prefix) ? parse_number(entry.substr(prefix.size())) : std::nullopt;
  if (!key || entry != prefix + std::to_string(*key)) {
    refuse(SpecializeError::failure,
           binary + " has no kernel '" + entry + "'; its kernels are named " + prefix + "<tiling key>");
  }
  return *key;
}

/// Recipes throw configuration errors for the request's constants, and for nothing else.
SpecializeError from_recipe(const Error& error, const std::string& stage = {}) {
  if (!error.command().empty())
    return {stage == "merge" || stage == "link" ? SpecializeError::linking : SpecializeError::compilation,
            error};
  const bool blames_request = error.kind() == ErrorKind::configuration && !error.where().file;
  return {blames_request ? SpecializeError::invalid_input : SpecializeError::failure, error};
}

template <typename Make>
void set_recipe(BinaryToBuild& binary, Specialization& request, Make make) {
  const auto locate = [&](std::string_view name) { return binary.scope.roots.locate(name); };
  request.options = type_paths(std::move(request.options), locate);
  request.super_kernel_options = type_paths(std::move(request.super_kernel_options), locate);
  try {
    binary.recipe = make();
    if (binary.recipe && binary.yaml) binary.yaml->add_to(binary, YamlSteps::Wanted::binary);
  } catch (const Error& error) {
    throw from_recipe(error);
  }
}

std::string identity_of(const SpecializeRequest& request) {
  RecordWriter writer;
  writer(request.resource_id, request.entry, request.arguments, request.options,
         request.super_kernel_options);
  return std::move(writer.bytes);
}

}  // namespace

struct Specializer::State {
  State(const Session& session, const std::string& soc)
      : platform(session, soc),
        packages(platform.plugin<PackagePlugin>("packages").open(platform.profile, engine().environment())),
        scratch(engine().environment()) {}

  Engine& engine() const { return platform.current_engine(); }

  std::vector<std::string> add(const std::vector<std::pair<std::string, Resource>>& more) {
    std::vector<std::string> ids;
    const ForkSafeLock lock(mutex);
    for (const auto& [id, resource] : more) {
      added[id] = resource;
      ids.push_back(id);
    }
    return ids;
  }

  /// One damaged file must not hide the others.
  std::map<std::string, Resource> read_installed(const EventSink& sink) const {
    std::map<std::string, Resource> resources;
    for (const std::string& file : packages->installed_manifests()) {
      try {
        for (const auto& manifest : packages->read_manifests(file))
          resources.try_emplace(manifest->id(), Resource{manifest});
      } catch (const Error& error) {
        if (sink) sink({Event::Kind::warning, "", error.what()});
      }
    }
    return resources;
  }

  Resource find(const std::string& id, const EventSink& sink) {
    {
      const ForkSafeLock lock(mutex);
      if (const auto found = added.find(id); found != added.end()) return found->second;
    }
    const auto& resources = installed->get(true, [&] { return read_installed(sink); });
    if (const auto found = resources.find(id); found != resources.end()) return found->second;
    refuse(SpecializeError::failure, "no resource has the id '" + id + "'; add its project or its manifest");
  }

  Selection select_binary(const Resource& resource, Specialization& request, const std::string& folder) {
    request.tiling_key = key_of(request.entry, resource.binary);
    BuildRequest build = resource.build;
    build.output_dir = folder;
    Selection selection = engine().select(*resource.project, build, {});
    std::deque<BinaryToBuild> all = std::exchange(selection.binaries, {});
    for (BinaryToBuild& binary : all) {
      if (binary.scope.binary == resource.binary) selection.binaries.push_back(std::move(binary));
    }
    BinaryToBuild& binary = selection.binaries.at(0);
    set_recipe(binary, request, [&] {
      return binary.target->toolchain->specialized_recipe(*binary.unit, resource.binary, request);
    });
    if (!binary.recipe) {
      refuse(SpecializeError::failure,
             "the toolchain " + binary.target->toolchain_name + " cannot specialize " + resource.binary);
    }
    return selection;
  }

  Selection select_manifest(const KernelManifest& manifest, Specialization& request,
                            const std::string& folder) {
    if (engine().targets().resolve(manifest.soc()).soc.name != platform.soc.name)
      manifest.soc().fail("it is for " + manifest.soc().text() + ", not for " + platform.soc.name);
    const Target& target = engine().targets().open(platform.soc, {});
    Selection selection{folder};
    Unit& unit = selection.units.emplace_back(Unit{"manifest"});
    Scope scope = make_scope(request.entry, target, unit, roots_for(target, manifest.folder()),
                             {std::chrono::minutes(5)});
    scope.roots.bind(Root::work, join_path(folder, "work"));
    unit.absolute = [roots = scope.roots](const Path& path) { return roots.absolute(path); };
    const KernelManifest::Place place{
        scope.roots[Root::work], [roots = scope.roots](Args words) {
          return type_paths(std::move(words), [&](std::string_view name) { return roots.locate(name); });
        }};
    selection.binaries.push_back({&target, &unit, nullptr, std::move(scope), folder});
    selection.binaries.back().yaml = YamlSteps::of(engine().targets(), target, unit, {});
    set_recipe(selection.binaries.back(), request, [&] { return manifest.recipe(request, place); });
    return selection;
  }

  void specialize(const SpecializeRequest& request, const std::string& output) {
    const EventSink sink = engine().sink_for(request.on_event);
    const Value& switches = engine().targets().catalog().naming().at("super_kernel_switch");
    Specialization checked = validate(request, output, switches.texts().front(), sink);
    const Resource resource = find(request.resource_id, sink);
    const Scratch::Folder folder(scratch, identity_of(request), request.cancellation);
    Selection selection = resource.manifest ? select_manifest(*resource.manifest, checked, folder.path())
                                            : select_binary(resource, checked, folder.path());
    RunContext context(engine().local_services(), request.cancellation);
    try {
      write_file(output, build_one(selection, context, sink).bytes);
    } catch (const BuildError& error) {
      throw from_recipe(error, error.stage);
    }
  }

  const Platform platform;
  const std::unique_ptr<const Packages> packages;
  Scratch scratch;
  std::mutex mutex;
  std::map<std::string, Resource> added;
  PerProcess<OnceMap<bool, std::map<std::string, Resource>>> installed;
};

Specializer::Specializer(const Session& session, const std::string& soc)
    : state_(std::make_shared<State>(session, soc)) {}

std::vector<std::string> Specializer::add_project(const Project& project, const BuildRequest& build) const {
  Resource resource{
      nullptr,
      std::make_shared<const Project>(project),
      {{state_->platform.soc.name}, build.kernels, build.toolchain, build.output_dir, build.layout}};
  const Selection selection = state_->engine().select(project, resource.build, {});
  const auto sidecars = sidecars_in(selection.binaries.at(0).output_folder);
  std::vector<std::pair<std::string, Resource>> resources;
  for (const BinaryToBuild& binary : selection.binaries) {
    resource.binary = binary.scope.binary;
    resource.build.kernels = {binary.unit->name};
    resources.emplace_back(resource.binary, resource);
    const auto sidecar = sidecars.find(resource.binary);
    const Value digest = sidecar == sidecars.end() ? Value() : load_yaml(sidecar->second)["sha256"];
    if (digest) resources.emplace_back(digest.text(), resource);
  }
  return state_->add(resources);
}

std::vector<std::string> Specializer::add_manifest(const std::string& file) const {
  std::vector<std::pair<std::string, Resource>> resources;
  for (const auto& manifest : state_->packages->read_manifests(absolute_path(file)))
    resources.emplace_back(manifest->id(), Resource{manifest});
  return state_->add(resources);
}

void Specializer::specialize(const SpecializeRequest& request, const std::string& output) const {
  try {
    state_->specialize(request, output);
  } catch (const SpecializeError&) {
    throw;
  } catch (const Error& error) {
    throw SpecializeError(SpecializeError::failure, error);
  } catch (const std::bad_alloc&) {
    throw SpecializeError(SpecializeError::out_of_memory, Error(ErrorKind::io, "out of memory"));
  } catch (const std::runtime_error& error) {
    throw SpecializeError(SpecializeError::failure, Error(ErrorKind::io, error.what()));
  }
}

}  // namespace kiln
