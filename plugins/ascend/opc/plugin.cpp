// The front end `opc`: the command line of CANN's opc and asc_opc. docs/opc.md describes it.

#include <filesystem>

#include "ascend/opc/compilation.h"
#include "ascend/opc/differences.h"
#include "ascend/opc/operator_script.h"
#include "util/text.h"

namespace kiln::opc {
namespace {

constexpr const char* kTwinSuffix = "_deterministic";
constexpr const char* kGreeting = "Opc tool start working now, please wait for a moment.\n";
/// Generated scripts forgive a failure if they find this sentence.
constexpr const char* kNoKeys = "None of the given tiling keys are in the supported list.\n";

/// Builds the entries of one call.
class Answerer {
 public:
  Answerer(const Context& context, json script) : context_(context), script_(std::move(script)) {
    if (script_.at("core_type") == "VectorCore" && !context.target.chip.split_cores())
      leave_to_vendor("the operator information file chooses the vector core");
  }

  FrontEnd::Answer run() {
    answer_.file_mode = 0640;
    answer_.text = kGreeting;
    if (const std::string& note = context_.target.release.note(); !note.empty())
      answer_.text += "kiln: note: " + context_.target.toolkit.summary() + "; " + note + "\n";
    for (const json& entry : script_.at("entries")) {
      try {
        if (add_entry(entry)) continue;
        answer_.text += kNoKeys;
        answer_.had_nothing_to_do = answer_.failures.empty();
        answer_.failures.emplace_back(
            ErrorKind::source, "the source has none of the tiling keys " + context_.line["tiling_key"]);
        break;
      } catch (const Error& error) {
        // What kiln itself objects to, the vendor's tool may accept.
        if (error.command().empty()) throw;
        answer_.failures.push_back(error);
      }
    }
    return std::move(answer_);
  }

 private:
  /// False if no tiling key is left.
  bool add_entry(const json& entry) {
    const std::string name = entry.at("entry").at("bin_filename");
    const SupportInfo support(context_, entry["entry"], entry.at("attrs"), script_.at("default_impl_mode"));
    const auto build = [&](const std::string& mode) {
      const json& call = entry.at("calls").at(mode);
      if (call.at("kernel_name") != name) leave_to_vendor("the script gives the kernel another name");
      return compile(context_, call, support, mode == "true", script_.at("vector_core"));
    };

    const bool both_modes = context_.line.builds_both_modes();
    std::optional<CompiledBinary> first = build(both_modes ? "true" : context_.line["deterministic"]);
    if (!first) return false;
    const std::string serves = first->sidecar["supportInfo"].value("deterministic", "ignore");
    if (!both_modes || serves == "ignore") {
      add_files(name, "", std::move(*first));
      return true;
    }
    if (serves != "true") leave_to_vendor("none of the keys to build is deterministic");
    std::optional<CompiledBinary> second = build("false");
    add_files(name, kTwinSuffix, std::move(*first));
    if (second) add_files(name, "", std::move(*second));
    return second.has_value();
  }

  void add_files(const std::string& name, const std::string& suffix, CompiledBinary binary) {
    binary.sidecar["binFileName"] = name + suffix;
    std::vector<FrontEnd::File> files = {{name + suffix + ".o", std::move(binary.object)},
                                         {name + suffix + ".json", binary.sidecar.dump(4) + "\n"}};
    add_below(context_.line.path("output"), files);
    if (!context_.line.keeps_intermediate_files()) return;
    files.insert(files.end(), binary.kept.begin(), binary.kept.end());
    add_below(context_.line.path("debug_dir") + "/kernel_meta_" + name + "/kernel_meta", files);
  }

  void add_below(const std::filesystem::path& folder, const std::vector<FrontEnd::File>& files) {
    for (const FrontEnd::File& file : files) answer_.files.push_back({folder / file.name, file.contents});
  }

  const Context& context_;
  const json script_;
  FrontEnd::Answer answer_;
};

class Opc final : public FrontEnd {
 public:
  Outline outline(const Call& call) const override {
    const CommandLine line(call);
    const std::vector<std::string> names = binary_names(line);
    Outline outline{names.empty() ? std::filesystem::path(line.script).filename().string() : names.front()};
    for (const std::string& name : names) {
      const std::string stem = std::filesystem::path(line.path("output")) / name;
      for (const char* extension : {".o", ".json"}) {
        outline.outputs.push_back(stem + extension);
        if (line.builds_both_modes()) outline.outputs.push_back(stem + kTwinSuffix + extension);
      }
    }
    return outline;
  }

  Answer answer(const Call& call, Host& host) const override {
    try {
      const CommandLine line(call);
      line.check();
      const ParameterFile parameters(line);
      const cann::Target target(host.open(line["soc_version"], "bisheng"), call.environment);
      if (line.find("op_relocatable_kernel_binary") || line.find("op_super_kernel_options"))
        target.require("opc_relocatable", "a relocatable binary", {});
      if (line.find("kernel-template-input"))
        target.require("opc_template_input", "--kernel-template-input", {});
      const Context context{line, parameters, target, host};
      return Answerer(context, run_operator_script(context, call.folder)).run();
    } catch (const json::exception& error) {
      leave_to_vendor(std::string("the script or the parameter file has a value of an unknown form: ") +
                      error.what());
    }
  }

  std::vector<Difference> differences(const File& own, const std::string& others) const override {
    return (boost::ends_with(own.name, ".json") ? sidecar_differences : object_differences)(own.contents,
                                                                                            others);
  }
};

}  // namespace
}  // namespace kiln::opc

KILN_PLUGIN(FrontEnd, kiln::opc::Opc);
