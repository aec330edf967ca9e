#include "bisheng/kernel_recipe.h"

#include "bisheng/device_wrapper.h"
#include "cann/elf_file.h"
#include "cann/generate/tiling_header.h"
#include "cann/opcodes.h"
#include "cann/sidecar.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

Path wrapper_file() {
  return work_file("kiln_entry.cpp");
}

/// The name of the kernel type that the probe's objects, cube and vector, call for.
std::string probed_type(const OpcodeRules& rules, const std::vector<std::string>& objects, bool hard_sync) {
  CoreUse use;
  use.hard_sync = hard_sync;
  for (const Core core : {Core::cube, Core::vec}) {
    const ElfFile object(objects[static_cast<std::size_t>(core)], "the object of the core-type probe");
    for (const ElfFile::Section& section : object.sections) {
      if (section.name == ".text" || boost::starts_with(section.name, ".text."))
        rules.classify(section.bytes, core, use);
    }
  }
  return use.kernel_type();
}

}  // namespace

KernelRecipe::KernelRecipe(Binary binary) : CannRecipe(std::move(binary)) {}

void KernelRecipe::discover(Steps& steps) {
  scan(steps, [this](Steps& later) { find_types(later); });
}

void KernelRecipe::scan(Steps& steps, std::function<void(Steps&)> next) {
  std::vector<Core> cores = {Core::cube};
  if (chip_.split_cores()) cores.push_back(Core::vec);
  source_.discover(steps, cores, std::move(next));
}

void KernelRecipe::find_types(Steps& steps) {
  variants_ = assign_types(chip_, source_.found().default_kernel_types, source_.keys(), steps);
  dump_ = plan_dump(binary_, source_, commands_, variants_, steps);
  if (variants_.typed) return;
  commands_.qualify("untyped");
  if (!chip_.split_cores()) return;
  if (source_.found().uses_kfc_server) return assume_type(CoreUse{true, true}.kernel_type());
  probe(steps);
}

/// Compiles the first key for both cores, and sees whose instructions it uses.
void KernelRecipe::probe(Steps& steps) {
  const TilingKey& key = source_.keys().front();
  WrapperSpec spec = source_.wrapper(WrapperKind::probe);
  spec.keys = {{key.value, key.template_arguments}};
  const Path wrapper = work_file("kiln_probe.cpp");
  source_.write(steps, wrapper, generate_wrapper(spec));

  std::vector<Path> objects;
  for (const Core core : {Core::cube, Core::vec}) {
    objects.push_back(work_file("kiln-probe-" + to_string(core) + ".o"));
    steps.run(source_.job("probe, " + to_string(core), source_.line({"probe", core}), wrapper, key.value,
                          objects.back()));
  }
  const OpcodeRules rules(chip_.values["opcodes"]);
  const bool hard_sync = source_.found().uses_hard_sync;
  const Path answer = work_file("kernel_type.txt");
  steps.run(
      Task{"core type", objects, std::to_string(hard_sync) + rules.text(), answer,
           [rules, hard_sync](const auto& contents) { return probed_type(rules, contents, hard_sync); }});
  steps.then({answer}, [this](Steps&, const auto& contents) { assume_type(contents[0]); });
}

void KernelRecipe::assume_type(const std::string& name) {
  const KernelType& type = chip_.type(name);
  for (Variant& variant : variants_.all) variant.type = &type;
}

Args& KernelRecipe::line_for(const Variant& variant, Core core) {
  Args& line = lines_[{variant.type, variant.relays_dump, core}];
  if (line.empty()) line = source_.line({"compile", core, variant.type->name, variant.relays_dump});
  return line;
}

void KernelRecipe::generate(Steps& steps) {
  wrapper_ = source_.wrapper(binary_.relocatable ? WrapperKind::relocatable : WrapperKind::device);
  const KernelType& first = *variants_.all.front().type;
  fit_to_device(wrapper_, binary_, variants_, dump_,
                source_.line({"compile", first.cores.front(), first.name}));
  if (const auto index = workspace_parameter_index(wrapper_); index && wrapper_.fixed_workspace_offset) {
    commands_.define("-DWORKSPACE_PARAM_OFFSET=" + std::to_string(*index));
  }
  source_.write(steps, wrapper_file(), generate_wrapper(wrapper_));
}

void KernelRecipe::compile(Steps& steps) {
  const bool renames_entry = !binary_.is_static() || (variants_.typed && chip_.split_cores());
  const auto prefix = source_.shared_prefix(wrapper_.kind);
  for (const Variant& variant : variants_.all) {
    if (variant.key.leader) continue;
    const std::string key = std::to_string(variant.key.value);
    for (const Core core : variant.type->cores) {
      const bool names_core = chip_.split_cores() || variant.type->mixed;
      const std::string label = "key " + key + (names_core ? ", " + to_string(core) : "");
      const Path object = work_file(binary_.name + variant.type->suffix(core) + "_" + key + ".o");
      compile_and_dump(steps, binary_, object, [&](const Path& output) {
        Args line = line_for(variant, core);
        line.push_back(source_.name_wrapper(symbol_name(binary_, variant, core)));
        if (renames_entry) source_.rename_entry(line, variant.key.value);
        Job job = source_.job(label, std::move(line), wrapper_file(), variant.key.value, output);
        if (output == object) job.prefix = prefix;
        return job;
      });
      objects_.push_back({object, core});
    }
  }
}

void KernelRecipe::merge(Steps& steps) {
  const KernelType& type = *variants_.all.front().type;
  const auto objects_of = [&](std::optional<Core> core) {
    std::vector<Path> files;
    for (const Object& object : objects_) {
      if (object.core == core.value_or(object.core)) files.push_back(object.file);
    }
    return files;
  };
  std::vector<Path> parts = objects_of(std::nullopt);
  // The vendor's driver lays out a probed mixed kernel core by core, and every other key by key.
  if (!variants_.typed && type.mixed && !binary_.is_static()) {
    parts.clear();
    for (const Core core : type.cores)
      parts.push_back(linker_.merge(steps, objects_of(core), to_string(core)));
  }
  measured_ = binary_.is_static() && !type.mixed ? parts.front() : linker_.merge(steps, parts);
}

void KernelRecipe::link(Steps& steps) {
  result_ = measured_ = linker_.add_sanitizer_stubs(steps, measured_);
  if (binary_.relocatable) return;
  result_ = measured_ = linker_.link(steps, measured_);
  if (!source_.measures_tiling()) return;
  result_ = work_file("kiln-stripped.o");
  steps.run(Job{"remove tiling sizes",
                binary_.target.toolkit.program("llvm-objcopy"),
                {"--remove-section=" + std::string(kTilingSizeSectionPrefix) + "*", Arg::input(measured_),
                 Arg::output(result_)}});
}

void KernelRecipe::describe(Steps& steps) {
  using Role = WrapperParameter::Role;
  Description description{variants_};
  for (const Variant& variant : variants_.all) {
    for (const Core core : variant.type->cores)
      description.symbols.push_back(symbol_name(binary_, variant, core));
  }
  if (binary_.is_static()) {
    description.kernel_name = variants_.all.front().type->mixed ? binary_.name : description.symbols.front();
  }
  for (const WrapperParameter& parameter : wrapper_.parameters) {
    description.takes_tiling |= parameter.role == Role::tiling;
    if (parameter.role == Role::tiling) continue;
    ++description.entry_parameters;
    if (parameter.role != Role::absent && parameter.role != Role::value) ++description.address_parameters;
  }
  description.marked_deterministic = source_.found().deterministic;
  description.uses_hard_sync = source_.found().uses_hard_sync;
  description.dump = dump_.buffer;
  description.file_suffix = file_suffix_;
  description.least_tiling_size = source_.known_tiling_size();
  if (binary_.relocatable)
    description.launch_parameters = launch_parameter_names(wrapper_, binary_, source_.found().entry);
  publish_with_sidecar(steps, binary_, description, result_, measured_);
}

}  // namespace kiln::cann
