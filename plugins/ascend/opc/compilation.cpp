#include "ascend/opc/compilation.h"

#include <sys/utsname.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <filesystem>

#include "ascend/opc/tiling_registry.h"
#include "bisheng/kernel_recipe.h"
#include "util/text.h"

namespace kiln::opc {
namespace {

using cann::TilingKey;
using tensor::Operand;

/// A list of OpInfo, which the script may leave out.
json list_of(const json& call, const char* name) {
  return call.at(name).is_null() ? json::array() : call[name];
}

/// The vendor's driver joins the options into a makefile's command, so one may hold several words.
void add_words(std::vector<std::string>& words, const std::string& option) {
  std::error_code ignored;
  if (boost::starts_with(option, "-I") && std::filesystem::is_directory(option.substr(2), ignored))
    return words.push_back(without_variables(option));
  for (std::string& word : util::split(option, ' ')) {
    if (word.find_first_of("\t\r\n\"'`\\$&|;<>()*?#") != std::string::npos)
      leave_to_vendor("the vendor's tool gives the option " + option + " to a shell, which may change it");
    if (word == "-DAICORE_EXCEPTION_RESTART" || word == "-DASCENDC_TIME_STAMP_ON")
      leave_to_vendor(word + " changes the vendor's entry wrapper");
    words.push_back(std::move(word));
  }
}

/// Those of compile_op's settings, which come after the script's list.
std::vector<std::string> options_in_settings(const json& call, const cann::Target& target) {
  std::vector<std::string> words;
  const json by_soc = call.at("settings").value("compile_options", json::object());
  for (const std::string& soc : {std::string("__ALL__"), boost::to_lower_copy(short_soc_name(target))}) {
    for (const json& option : by_soc.value(soc, json::array())) add_words(words, option);
  }
  return words;
}

std::set<std::string> overruling_options(const json& call, const cann::Target& target) {
  const std::vector<std::string> words = options_in_settings(call, target);
  std::set<std::string> values;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if ((i > 0 && words[i - 1] == "-mllvm") || boost::starts_with(words[i], "--cce-auto-sync"))
      values.insert(words[i]);
  }
  return values;
}

std::vector<std::string> options_of(const json& call, const cann::Target& target) {
  std::vector<std::string> words;
  for (const json& option : call.at("options")) add_words(words, option);
  // The profile names the language.
  const std::string language[] = {"-x", "cce"};
  const auto named = std::search(words.begin(), words.end(), std::begin(language), std::end(language));
  if (named != words.end()) words.erase(named, named + 2);

  const json& mode = call.at("impl_mode");
  if (target.chip.has("impl_mode_macro") && mode.is_string() && !mode.get<std::string>().empty())
    add_words(words, "-D" + boost::to_upper_copy(mode.get<std::string>()) + "_");
  for (const auto& setting : call.at("settings").items()) {
    if (setting.key() != "auto_sync" && setting.key() != "compile_options")
      leave_to_vendor("kiln does not know the compile setting '" + setting.key() + "'");
  }
  for (std::string& word : options_in_settings(call, target)) words.push_back(std::move(word));
  return words;
}

/// The library whose API version the vendor's driver passes on; empty if there is none.
std::string tiling_library_near(const std::filesystem::path& source) {
  std::error_code ignored;
  const std::filesystem::path file = std::filesystem::absolute(source, ignored).lexically_normal();
  const std::filesystem::path own = file.parent_path() / "../../op_tiling/liboptiling.so";
  if (std::filesystem::exists(own, ignored)) return own;
  const std::size_t tbe = file.native().find("/tbe/");
  if (tbe == std::string::npos) return "";
  utsname system{};
  ::uname(&system);
  const std::string built_in = file.native().substr(0, tbe) + "/tbe/op_tiling/lib/linux/" +
                               static_cast<const char*>(system.machine) + "/liboptiling.so";
  return std::filesystem::exists(built_in, ignored) ? built_in : "";
}

KernelSpec kernel_of(const Context& context, const json& call, bool deterministic) {
  KernelSpec kernel{call.at("kernel_name"), without_variables(call.at("source")), call.at("entry")};
  kernel.options = options_of(call, context.target);
  const std::vector<std::string> debug = context.line.debug_words();
  const std::vector<std::string> groups = list_of(call, "mc2_ctx");
  const std::string level = context.line["op_debug_level"];
  kernel.settings = Value::map({{"op_type", call.at("op_type").get<std::string>()},
                                {"deterministic", deterministic ? "true" : "false"},
                                {"debug", Value::list({debug.begin(), debug.end()})},
                                {"debug_level", level == "1" || level == "2" ? level : "0"},
                                {"hccl_groups", Value::list({groups.begin(), groups.end()})},
                                {"language", "ascendc"}});
  const std::string library = context.target.release.has("needs_api_version")
                                  ? tiling_library_near(call.at("source").get<std::string>())
                                  : "";
  if (!library.empty()) kernel.settings.set("tiling_library", without_variables(library));
  return kernel;
}

/// The entry wrapper includes the source by its bare name.
void check_source_is_not_hidden(const Unit& unit) {
  const std::filesystem::path source = unit.absolute(unit.source);
  for (const Arg& option : unit.options) {
    if (option.kind != Arg::Kind::search_folder) continue;
    const std::filesystem::path namesake = unit.absolute(option.path) / source.filename();
    std::error_code ignored;
    if (std::filesystem::equivalent(namesake, source, ignored)) return;
    if (std::filesystem::exists(namesake, ignored))
      leave_to_vendor(namesake.string() + " has the name of the source");
  }
}

std::vector<Operand> operands_of(const json& list, const tensor::TensorTypes& types, bool has_placeholders) {
  std::vector<Operand> operands;
  for (const json& given : list) {
    Operand& operand = operands.emplace_back(Operand{"", Operand::Param::optional});
    if (given.is_null() && has_placeholders)
      leave_to_vendor("an operand is null, but each is to keep its place");
    if (given.is_null()) continue;
    const json& tensor = *tensors_of(given).at(0);
    operand = {tensor.at("param_name"), given.is_array() ? Operand::Param::dynamic : Operand::Param::required,
               &dtype_named(tensor.at("dtype"), types), &format_named(tensor.at("format"), types)};
  }
  return operands;
}

std::uint64_t template_value(const std::string& word, const cann::Target& target) {
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  for (const tensor::DataType& dtype : target.tensor_types.dtypes) {
    if (dtype.bits != 0 && word == dtype.cxx) return dtype.number;
  }
  for (const cann::KernelType& type : target.chip.types) {
    if (word == "ASCENDC_TPL_" + type.name) return type.number;
  }
  return Value(word, {std::make_shared<const std::string>("--kernel-template-input")}).number();
}

/// From "NAME=VALUE,VALUE;NAME=VALUE", perhaps in quotes.
std::map<std::string, std::vector<std::uint64_t>> template_values(const Context& context) {
  std::map<std::string, std::vector<std::uint64_t>> values;
  const std::string text =
      boost::trim_copy_if(context.line["kernel-template-input"], [](char c) { return c == '\''; });
  for (const std::string& pair : util::split(text, ';')) {
    const std::vector<std::string> sides = util::split(pair, '=');
    const std::vector<std::string> words = util::split(sides.size() == 2 ? sides[1] : "", ',');
    if (words.empty()) leave_to_vendor("'" + pair + "' in --kernel-template-input is not NAME=VALUE");
    std::vector<std::uint64_t>& numbers = values[sides[0]] = {};
    for (const std::string& word : words) numbers.push_back(template_value(word, context.target));
  }
  return values;
}

/// In the order of `wanted`. A group goes by its first key.
std::vector<TilingKey> chosen_keys(const std::vector<TilingKey>& keys,
                                   const std::vector<std::string>& wanted) {
  if (wanted.empty()) return keys;
  std::vector<TilingKey> chosen;
  for (const std::string& name : wanted) {
    std::copy_if(keys.begin(), keys.end(), std::back_inserter(chosen), [&](const TilingKey& key) {
      return std::to_string(key.leader.value_or(key.value)) == name;
    });
  }
  return chosen;
}

void enable_vector_core(cann::Discovery& found, const cann::Chip& chip) {
  const auto is_accepted = [&](const cann::DeclaredType& declared) {
    const cann::KernelType* type = chip.find_type(declared.name);
    return type != nullptr && chip.accepts(*type);
  };
  const auto has_type = [](const TilingKey& key) { return key.kernel_type.has_value(); };
  std::vector<cann::DeclaredType>& defaults = found.default_kernel_types;
  if (std::any_of(defaults.begin(), defaults.end(), is_accepted) ||
      std::any_of(found.keys.begin(), found.keys.end(), has_type))
    return;
  defaults.push_back({"MIX_VECTOR_CORE"});
  if (!is_accepted(defaults.back()))
    leave_to_vendor("enableVectorCore is set, but " + chip.name + " has no such core");
}

/// One slot for each operand, and one for the workspace.
json parameter_slots(const json& call) {
  const json& initial_values = call.at("init_value_list");
  if (initial_values.is_null()) return json::array();
  json slots = json::array_t(call.at("inputs").size());
  for (std::size_t i = 0; i < std::min(initial_values.size(), call.at("outputs").size()); ++i) {
    json& slot = slots.emplace_back();
    if (initial_values[i].is_null()) continue;
    const std::string dtype = call["outputs"][i].at("dtype");
    json initial = json::parse(initial_values[i].get<std::string>());
    if (initial.is_number_unsigned()) {
      initial = {{"type", dtype}, {"value", initial}};
    } else if (initial.at("is_list")) {
      initial = json(initial.at(dtype));
    }
    slot = {{"dtype", initial.at("type")}, {"init_value", initial.at("value")}};
  }
  slots.emplace_back();
  return slots;
}

/// A relocatable binary's operands go by their names in the script, not by those in the source.
void rename_launch_parameters(json& names, const std::vector<Operand>& operands, bool takes_output_shapes) {
  auto name = names.rbegin() + 2;
  if (takes_output_shapes) *name++ = "__ascendc_output_shape";
  for (auto operand = operands.rbegin(); operand != operands.rend(); ++operand) {
    if (operand->dtype != nullptr) *name++ = operand->name;
  }
}

class Compilation {
 public:
  Compilation(const Context& context, const json& call, const SupportInfo& support, bool vector_core)
      : context_(context), call_(call), support_(support), vector_core_(vector_core) {
    script_.auto_sync = call.at("settings").value("auto_sync", json()) != false;
    script_.overruling_options = overruling_options(call, context.target);
    script_.input_placeholders = support.input_placeholders();
    script_.output_placeholders = support.output_placeholders();
    script_.takes_output_shapes = !list_of(call, "output_shape_depend_on_compute").empty();
    script_.template_values = template_values(context);
    script_.complete = [this](Steps& steps, cann::Discovery& found, const auto& next) {
      complete_discovery(steps, found, next);
    };
    const tensor::TensorTypes& types = context.target.tensor_types;
    operands_ = {operands_of(call.at("origin_inputs"), types, script_.input_placeholders),
                 operands_of(call.at("origin_outputs"), types, script_.output_placeholders)};
    if (operands_.inputs.size() != call.at("inputs").size() ||
        operands_.outputs.size() != call.at("outputs").size())
      leave_to_vendor("the script passes compile_op other operands than it was given");
  }
  Compilation(const Compilation&) = delete;
  Compilation& operator=(const Compilation&) = delete;

  std::optional<CompiledBinary> run(bool deterministic) {
    std::vector<FrontEnd::File> files;
    try {
      files = context_.host.build(
          kernel_of(context_, call_, deterministic), [this](const Unit& unit) { return recipe_for(unit); },
          FrontEnd::Host::Product::binary);
    } catch (const Error& error) {
      if (has_no_keys_) return std::nullopt;
      // The vendor's tool may fare better with the host's libraries.
      if (is_asking_registry_ && error.kind() != ErrorKind::cancelled) leave_to_vendor(error.what());
      throw;
    }
    // The sidecar is published last, after its binary.
    CompiledBinary binary{files.at(files.size() - 2).contents, json::parse(files.back().contents)};
    files.resize(files.size() - 2);
    for (FrontEnd::File& file : files)
      binary.kept.push_back({std::filesystem::path(file.name).filename(), std::move(file.contents)});
    complete_sidecar(binary.sidecar);
    return binary;
  }

 private:
  std::unique_ptr<Recipe> recipe_for(const Unit& unit) const {
    const cann::Target& target = context_.target;
    check_source_is_not_hidden(unit);
    cann::Binary binary = cann::combinations_of({target, unit}).front();
    binary.script = &script_;
    binary.operands = operands_;
    binary.relocatable = context_.line.relocatable() && target.chip.has("super_kernel");
    if (binary.settings.debugs("oom") && script_.takes_output_shapes)
      leave_to_vendor("kiln has no oom checks for a kernel that computes its output shapes");
    return std::make_unique<cann::KernelRecipe>(std::move(binary));
  }

  void complete_discovery(Steps& steps, cann::Discovery& found,
                          const cann::ScriptCall::WithHostTiling& next) {
    if (found.starts_early && context_.line.relocatable())
      leave_to_vendor("kiln cannot describe a part of a super kernel that starts early");
    if (vector_core_) enable_vector_core(found, context_.target.chip);
    // The host's structs count towards the tiling size even for keys that are not built.
    const std::vector<TilingKey> all =
        std::exchange(found.keys, chosen_keys(found.keys, context_.line.tiling_keys()));
    has_no_keys_ = found.keys.empty();
    if (has_no_keys_) throw Error(ErrorKind::source, "no tiling key is left");
    if (found.declares_its_tiling()) return next(steps, {});
    is_asking_registry_ = true;
    ask_for_host_tiling(steps, context_, call_.at("op_type"), call_.at("entry"), all,
                        [this, next](Steps& later, const cann::HostTiling& host) {
                          is_asking_registry_ = false;
                          next(later, host);
                        });
  }

  void complete_sidecar(json& sidecar) const {
    sidecar["parameters"] = parameter_slots(call_);
    if (script_.input_placeholders) sidecar["optionalInputMode"] = kPlaceholders;
    if (script_.output_placeholders) sidecar["optionalOutputMode"] = kPlaceholders;
    if (call_.at("param_type_dynamic") == true) sidecar["dynamicParamMode"] = "folded_with_desc";
    if (sidecar.contains("sub_operator_params"))
      rename_launch_parameters(sidecar["sub_operator_params"], operands_.all(), script_.takes_output_shapes);
    sidecar["supportInfo"] = support_.of(sidecar);
  }

  const Context& context_;
  const json& call_;
  const SupportInfo& support_;
  const bool vector_core_;
  cann::ScriptCall script_;
  tensor::Operands operands_;
  bool has_no_keys_ = false;
  bool is_asking_registry_ = false;
};

}  // namespace

std::optional<CompiledBinary> compile(const Context& context, const json& call, const SupportInfo& support,
                                      bool deterministic, bool vector_core) {
  return Compilation(context, call, support, vector_core).run(deterministic);
}

}  // namespace kiln::opc
