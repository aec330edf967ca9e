#include "cann/kernel_source.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "cann/elf_file.h"
#include "cann/generate/tiling_header.h"
#include "tensor/constants.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

Path tiling_header_file() {
  return work_file("kiln_tiling.h");
}

constexpr std::uint64_t kFirstApiVersion = 20250330;

std::string api_version_of(const std::string& library, const std::string& file_name) {
  for (const ElfFile::Section& section : ElfFile(library, "the tiling library " + file_name).sections) {
    if (section.name == ".ascendc.api.version")
      return std::to_string(section.first_word().value_or(kFirstApiVersion));
  }
  return std::to_string(kFirstApiVersion);
}

TilingAccess tiling_access(const Chip& chip) {
  const Value& fields = chip.values["tiling_access"];
  fields.expect_keys({"staging_call", "block_copy", "skip_constructors", "const_data"});
  TilingAccess access;
  if (chip.split_cores()) access.direct_core_macro = chip.core_macro(Core::cube);
  if (fields["staging_call"]) access.staging_call = fields["staging_call"].text();
  if (fields["block_copy"]) access.block_copy = fields["block_copy"].boolean();
  if (fields["skip_constructors"]) access.skip_constructors = fields["skip_constructors"].boolean();
  if (fields["const_data"]) access.const_data = fields["const_data"].boolean();
  return access;
}

std::vector<OperandType> operand_types(const std::vector<Operand>& operands) {
  std::vector<OperandType> types;
  types.reserve(operands.size());
  for (const Operand& operand : operands) {
    types.push_back(operand.dtype ? OperandType{operand.dtype->macro, operand.format->macro()}
                                  : OperandType{});
  }
  return types;
}

WrapperParameter parameter_for(const Operand& operand, bool keeps_placeholders) {
  WrapperParameter parameter;
  if (operand.param == Operand::Param::dynamic) {
    parameter.role = WrapperParameter::Role::operand_list;
    parameter.element_bits = operand.dtype->bits;
  }
  if (operand.dtype == nullptr && !keeps_placeholders) parameter.role = WrapperParameter::Role::absent;
  return parameter;
}

}  // namespace

KernelSource::KernelSource(const Binary& binary, Commands& commands, Path compiler)
    : binary_(binary),
      commands_(commands),
      compiler_(std::move(compiler)),
      header_map_(binary.unit, binary.settings.header_map) {
  const Path& source = binary.unit.source;
  // The wrapper finds the source there. The vendor's driver does not search it, so for a script it comes
  // last.
  (binary.script ? suffix_ : prefix_)
      .push_back(
          Arg::include_folder({source.root, std::filesystem::path(source.name).parent_path().string()}));
  append(prefix_, header_map_.flags());
  for (const std::string& name : binary.target.release["version_headers"].texts()) {
    const std::optional<Path> header = binary.target.toolkit.file(name);
    if (!header) continue;
    append(prefix_, {"-include", Arg::input(*header)});
    break;
  }
  for (const std::string& name : binary.target.chip.values["optional_include_folders"].texts()) {
    if (const auto folder = binary.target.toolkit.file(name)) suffix_.push_back(Arg::include_folder(*folder));
  }
  if (binary.script) return;
  for (const std::string& macro : binary.operands.macros()) commands.define(macro);
  commands.define(binary.settings.deterministic ? "-DDETERMINISTIC_MODE=1" : "-DDETERMINISTIC_MODE=0");
}

void KernelSource::discover(Steps& steps, std::vector<Core> cores, std::function<void(Steps&)> next) {
  for (const std::string& warning : binary_.warnings) steps.warn(warning);
  header_map_.write(steps);
  if (!binary_.settings.tiling_library) {
    if (binary_.target.release.has("needs_api_version"))
      commands_.define("-DASCENDC_API_VERSION=" + std::to_string(kFirstApiVersion));
    return scan(steps, cores, std::move(next));
  }

  const Path library = binary_.unit.locate(binary_.settings.tiling_library);
  const Path version = work_file("api_version.txt");
  steps.run(Task{"API version", {library}, {}, version, [name = library.name](const auto& contents) {
                   return api_version_of(contents[0], name);
                 }});
  steps.then({version},
             [this, cores = std::move(cores), next = std::move(next)](Steps& later, const auto& contents) {
               commands_.define("-DASCENDC_API_VERSION=" + contents[0]);
               scan(later, cores, next);
             });
}

void KernelSource::scan(Steps& steps, const std::vector<Core>& cores, std::function<void(Steps&)> next) {
  const Settings& settings = binary_.settings;
  std::vector<Path> passes;
  for (const Core core : cores) {
    passes.push_back(work_file("discovery_" + to_string(core) + ".i"));
    steps.run(
        header_map_.with_inputs(compiler_job(cores.size() > 1 ? to_string(core) : "", compiler_,
                                             line({"discover", core}), binary_.unit.source, passes.back())));
    if (settings.debugs("dump_cce")) steps.publish(passes.back(), binary_.kept_name(passes.back()));
  }
  const ScanOptions options = scan_options();
  const Path result = work_file("discovery.txt");
  steps.run(Task{"scan", passes, to_text(options), result,
                 [options](const auto& contents) { return to_text(cann::discover(contents, options)); }});

  std::vector<Path> files = {result};
  for (const Value& header : settings.tiling_header.items()) files.push_back(binary_.unit.locate(header));
  if (settings.static_shape) files.push_back(binary_.unit.locate(settings.static_shape->tiling_data));
  steps.then(std::move(files), [this, next = std::move(next)](Steps& later, const auto& contents) {
    found_ = discovery_from_text(contents[0]);
    apply_declared_keys();
    if (binary_.script) {
      return binary_.script->complete(later, found_, [this, next](Steps& last, const HostTiling& host) {
        keys_ = found_.keys;
        write_tiling_header(last, host, {});
        next(last);
      });
    }
    keys_ = found_.keys;
    if (binary_.is_static()) keep_only_key(binary_.settings.static_shape->tiling_key);
    if (binary_.specialization)
      keep_only_key({std::to_string(binary_.specialization->tiling_key), binary_.unit.where});
    write_tiling_header(later, declared_host_tiling(contents), contents.back());
    next(later);
  });
}

ScanOptions KernelSource::scan_options() const {
  const Target& target = binary_.target;
  ScanOptions options;
  options.entry = binary_.unit.entry;
  options.skipped_paths = target.chip.values["toolkit_sources"].texts();
  options.inputs = operand_types(binary_.operands.inputs);
  options.outputs = operand_types(binary_.operands.outputs);
  for (const tensor::DataType& dtype : target.tensor_types.dtypes)
    options.dtype_numbers[dtype.macro] = dtype.number;
  for (const tensor::Format& format : target.tensor_types.formats)
    options.format_numbers[format.macro()] = format.number;
  for (const KernelType& type : target.chip.types) options.kernel_type_names[type.number] = type.name;
  if (binary_.script) options.template_values = binary_.script->template_values;
  options.deterministic = binary_.settings.deterministic;
  for (const DeclaredKey& key : binary_.settings.keys) options.declared_keys.push_back(key.value);
  return options;
}

void KernelSource::apply_declared_keys() {
  const auto declared_type = [&](const Value& name) {
    return DeclaredType{binary_.target.chip.type(name).name, name.where()};
  };
  const Settings& settings = binary_.settings;
  if (settings.kernel_type) {
    // One that is meant for another family must leave the source's own default standing.
    const Chip& chip = binary_.target.chip;
    if (chip.accepts(chip.type(settings.kernel_type))) found_.default_kernel_types.clear();
    found_.default_kernel_types.push_back(declared_type(settings.kernel_type));
  }
  for (std::size_t i = 0; i < settings.keys.size(); ++i) {
    const DeclaredKey& declared = settings.keys[i];
    TilingKey& key = found_.keys.at(i);
    if (declared.kernel_type) key.kernel_type = declared_type(declared.kernel_type);
    if (!declared.tiling_struct.empty()) key.tiling_struct = declared.tiling_struct;
    if (declared.deterministic) key.deterministic = declared.deterministic;
  }
}

void KernelSource::keep_only_key(const Value& wanted) {
  // A source that tests no key is the same for every key.
  if (binary_.settings.keys.empty() && !keys_[0].where.file) keys_[0].value = wanted.number();
  const auto key = std::find_if(keys_.begin(), keys_.end(),
                                [&](const TilingKey& known) { return known.value == wanted.number(); });
  if (key == keys_.end()) {
    std::vector<std::string> names;
    for (const TilingKey& known : keys_) names.push_back(std::to_string(known.value));
    wanted.fail(binary_.unit.name + " has no tiling key " + wanted.text() +
                suggest("", {names.begin(), names.end()}));
  }
  key->leader.reset();
  keys_ = {*key};
}

/// Newer toolkits measure what REGISTER_TILING_* names, which need not be visible where the wrapper stands.
void KernelSource::find_unmeasured_structs() {
  const bool toolkit_measures = binary_.target.release.has("measures_tiling_structs");
  std::set<std::string> declared;
  for (const DeclaredKey& key : binary_.settings.keys) declared.insert(key.tiling_struct);
  std::set<std::string> names;
  for (const TilingKey& key : keys_) {
    if (!toolkit_measures || !key.template_arguments.empty() || declared.count(key.tiling_struct) != 0) {
      names.insert(key.tiling_struct);
    }
    if (!toolkit_measures && key.tiling_struct.empty()) names.insert(found_.default_tiling_struct);
  }
  if (!toolkit_measures) names.insert(found_.unassigned_structs.begin(), found_.unassigned_structs.end());
  names.erase("");
  unmeasured_structs_.assign(names.begin(), names.end());
}

/// `contents` has the discovery, and then the files of `tiling_header`.
HostTiling KernelSource::declared_host_tiling(const std::vector<std::string>& contents) const {
  const Settings& settings = binary_.settings;
  if (found_.declares_its_tiling() || settings.tiling_header.items().empty()) return {};
  std::vector<HostTilingFile> files;
  for (const Value& name : settings.tiling_header.items())
    files.push_back({name.text(), contents[files.size() + 1]});
  std::vector<std::uint64_t> values;
  for (const TilingKey& key : keys_) values.push_back(key.value);
  return read_host_tiling(files, settings.op_type, values);
}

void KernelSource::write_tiling_header(Steps& steps, const HostTiling& host, const std::string& static_data) {
  const Settings& settings = binary_.settings;
  TilingHeaderSpec spec{tiling_access(binary_.target.chip), found_.default_tiling_struct, host.structs};
  spec.measure_each_use = found_.no_registered_tiling;
  spec.constant_data = binary_.is_static() || binary_.specialization != nullptr;

  find_unmeasured_structs();
  if (settings.debugs("oom") && !found_.unassigned_structs.empty()) {
    steps.warn("the oom checks are wrong for the keys that use " + found_.unassigned_structs.front() +
               ", as kiln cannot tell which they are; name it in their ASCENDC_TPL_TILING_STRUCT_SEL");
  }

  known_tiling_size_ = host.reported_size;
  if (spec.default_struct.empty()) spec.default_struct = host.default_struct;
  if (spec.default_struct.empty()) spec.default_struct = keys_[0].tiling_struct;
  for (TilingKey& key : keys_) {
    if (!key.tiling_struct.empty()) continue;
    key.tiling_struct = host.structs.empty() ? spec.default_struct : host.struct_for(key.value);
  }
  if (spec.constant_data) spec.default_struct = keys_[0].tiling_struct;
  default_struct_ = spec.default_struct;

  std::string text = generate_tiling_header(spec);
  if (binary_.is_static()) {
    known_tiling_size_ = static_data.size();
    if (known_tiling_size_ == 0) settings.static_shape->tiling_data.fail("the file of tiling data is empty");
    text = tensor::bake_constant(text, kStaticTilingMarker, static_data);
  } else if (binary_.specialization) {
    // Its recipe has seen to it that the tiling data are the only constant.
    text =
        tensor::bake_constant(text, kStaticTilingMarker, boost::join(binary_.specialization->arguments, ""));
  }
  write(steps, tiling_header_file(), std::move(text));
}

std::vector<WrapperParameter> KernelSource::parameters() const {
  std::vector<WrapperParameter> declared;
  for (const Operand& operand : binary_.operands.all())
    declared.push_back(parameter_for(operand, binary_.packaged() && !binary_.script));
  if (binary_.script && binary_.script->takes_output_shapes) declared.emplace_back();
  const std::vector<EntryParameter>& signature = found_.entry.parameters;
  if (!declared.empty() && signature.size() == declared.size() + 2) return parameters_from_operands(declared);
  // The runtime passes a packaged binary its workspace and tiling, whatever the entry takes.
  if (binary_.script || signature.size() < declared.size() + (binary_.packaged() ? 2 : 0)) {
    throw Error(ErrorKind::source, found_.entry.where,
                binary_.unit.entry + " takes " + std::to_string(signature.size()) + " parameters, but " +
                    (binary_.script ? "its script" : binary_.unit.where.str()) + " declares " +
                    std::to_string(declared.size()) + " operands, which the workspace and the tiling follow");
  }
  std::vector<WrapperParameter> all = parameters_from_signature(signature, measures_tiling());
  std::copy(declared.begin(), declared.end(), all.begin());
  return all;
}

WrapperSpec KernelSource::wrapper(WrapperKind kind) const {
  WrapperSpec spec;
  spec.kind = kind;
  spec.source_name = std::filesystem::path(binary_.unit.source.name).filename().string();
  spec.entry = binary_.unit.entry;
  spec.parameters = parameters();
  spec.entry_keeps_its_name = found_.entry.has_library_name;
  spec.static_shape = binary_.is_static();
  spec.measured_structs = unmeasured_structs_;
  return spec;
}

Args KernelSource::line(const Commands::Occasion& occasion) const {
  Args args = prefix_;
  append(args, commands_.compiler_line("compile", occasion));
  append(args, suffix_);
  return args;
}

Job KernelSource::job(std::string variant, Args line, const Path& wrapper, std::uint64_t key,
                      const Path& output) const {
  append(line,
         {"-include", Arg::input(tiling_header_file()), "-DTILING_KEY_VAR=" + std::to_string(key) + "UL"});
  return header_map_.with_inputs(
      compiler_job(std::move(variant), compiler_, std::move(line), wrapper, output));
}

std::shared_ptr<const Prefix> KernelSource::shared_prefix(WrapperKind kind) const {
  const Unit& unit = binary_.unit;
  return std::make_shared<const Prefix>(Prefix{unit.source,
                                               unit.prefix_header,
                                               {"TILING_KEY_VAR", unit.entry, wrapper_entry_name(unit.entry)},
                                               keys_.size(),
                                               wrapper_preamble(wrapper(kind)),
                                               compiler_.root == Root::toolkit});
}

Arg KernelSource::name_wrapper(const std::string& symbol) const {
  return "-D" + wrapper_entry_name(binary_.unit.entry) + "=" + symbol;
}

void KernelSource::rename_entry(Args& line, std::uint64_t key, const std::string& suffix) const {
  if (found_.entry.has_library_name) return;
  const std::string& entry = binary_.unit.entry;
  line.emplace_back("-D" + entry + "=" + entry + "_" + std::to_string(key) + "_tilingkey" + suffix);
}

void KernelSource::write(Steps& steps, const Path& file, std::string text) const {
  steps.write(file, std::move(text));
  if (binary_.settings.keeps_generated_sources()) steps.publish(file, binary_.kept_name(file));
}

}  // namespace kiln::cann
