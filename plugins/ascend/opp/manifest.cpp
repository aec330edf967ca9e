// Turns the commands that a manifest recorded into jobs.

#include "ascend/opp/manifest.h"

#include <algorithm>
#include <mutex>

#include "cann/toolkit.h"
#include "tensor/constants.h"
#include "util/text.h"

namespace kiln::opp {
namespace {

constexpr std::string_view kResourceFolder = "resource/";
constexpr std::string_view kOutputFolder = "output/";

const Value* find_by(const Value& list, std::string_view key, std::string_view text) {
  for (const Value& item : list.items()) {
    if (item.at(key).text() == text) return &item;
  }
  return nullptr;
}

void check_kernel(const Value& kernel) {
  const std::string& name = kernel.at("kernel_name").text();
  if (kernel["constant_infos"].items().empty()) kernel.fail(name + " has no constant_infos");
  if (find_by(kernel["objects"], "object_type", "basic") == nullptr)
    kernel.fail(name + " has no basic object");
  for (const Value& constant : kernel["constant_infos"].items()) {
    constant.at("parameter_index").number();
    for (const char* key : {"file", "template"}) constant.at(key).text();
    const bool is_pointer = constant["arg_type"] && constant["arg_type"].choice({"struct", "pointer"}) == 1;
    if (is_pointer) constant.at("byte_size").number();
    if (constant["arg_type"] && !is_pointer && constant["byte_size"])
      constant.fail("a constant of " + name + " is a struct, so it can have no byte_size");
  }
}

class ManifestRecipe final : public Recipe {
 public:
  ManifestRecipe(const Recording& recording, const Value& kernel, const Specialization& request,
                 KernelManifest::Place place, std::string source_folder, const Environment& environment)
      : recording_(recording),
        kernel_(kernel),
        request_(request),
        place_(std::move(place)),
        source_folder_(std::move(source_folder)),
        environment_(environment) {}

  std::string name() const override { return request_.entry; }

  void generate(Steps& steps) override {
    std::map<std::string, std::string> files = recording_.files;
    for (const Value& constant : kernel_["constant_infos"].items()) {
      const std::string_view name = util::without_prefix(constant["file"].text(), "${resource}/");
      const auto file = files.find(fs::path(name).lexically_normal());
      const std::string& marker = constant["template"].text();
      if (file == files.end()) constant.fail("the resource has no file " + std::string(name));
      if (file->second.find(marker) == std::string::npos)
        constant.fail(file->first + " has no marker " + marker);
      file->second = tensor::bake_constant(file->second, marker, bytes_for(constant));
    }
    for (auto& [name, text] : files)
      steps.write(resources_.emplace_back(work_file(std::string(kResourceFolder) + name)), std::move(text));
  }

  void compile(Steps& steps) override {
    add_objects(steps, "basic", request_.options);
    if (!request_.super_kernel) return;
    if (find_by(kernel_["objects"], "object_type", "sk") == nullptr)
      steps.warn("the manifest has no super-kernel object, so only the basic kernel is built");
    add_objects(steps, "sk", request_.super_kernel_options);
  }

  void link(Steps& steps) override {
    const Path result = work_file("linked_kernel.elf");
    Job job{"", cann::Toolkit::find(environment_).program("ld.lld"), expand(kernel_["link_options"])};
    for (Arg& arg : job.args) type_file(arg, false);
    append(job.args, objects_);
    append(job.args, {"-o", Arg::output(result)});
    steps.run(std::move(job));
    steps.publish(result, result.name);
  }

 private:
  const std::string& bytes_for(const Value& constant) const {
    const std::uint64_t index = constant["parameter_index"].number();
    const std::string what = "argument " + std::to_string(index) + " of " + request_.entry;
    if (index >= request_.arguments.size() || request_.arguments[index].empty())
      throw Error(ErrorKind::configuration, what + " is a constant; give its bytes");
    const std::string& bytes = request_.arguments[index];
    if (constant["byte_size"] && constant["byte_size"].number() != bytes.size()) {
      throw Error(ErrorKind::configuration, what + " has " + constant["byte_size"].text() + " bytes, not " +
                                                std::to_string(bytes.size()));
    }
    return bytes;
  }

  std::string placeholder(const std::string& name, const Value& word) const {
    if (name == "resource" || name == "output") return place_.work_folder + "/" + name;
    if (name == "source_file_path") return source_folder_;
    if (!boost::starts_with(name, "env:")) word.fail("${" + name + "} cannot stand in '" + word.text() + "'");
    const auto variable = environment_.variables.find(name.substr(4));
    if (variable == environment_.variables.end()) word.fail("the variable " + name.substr(4) + " is not set");
    return variable->second;
  }

  Arg expand_word(const Value& word) const {
    std::string text = word.text();
    for (std::size_t at = 0; (at = text.find("${", at)) != std::string::npos;) {
      const std::size_t end = text.find('}', at);
      if (end == std::string::npos) word.fail("a '}' is missing in '" + word.text() + "'");
      const std::string value = placeholder(text.substr(at + 2, end - at - 2), word);
      text.replace(at, end + 1 - at, value);
      at += value.size();
    }
    return {std::move(text), word.where()};
  }

  Args expand(const Value& words) const {
    constexpr std::string_view kList = "${options:";
    Args args;
    for (const Value& word : words.items()) {
      const std::string& text = word.text();
      if (!boost::starts_with(text, kList) || text.find('}') != text.size() - 1) {
        args.push_back(expand_word(word));
        continue;
      }
      const std::string list = text.substr(kList.size(), text.size() - kList.size() - 1);
      for (const Value& option : recording_.manifest.at("options").at(list).items())
        args.push_back(expand_word(option));
    }
    return args;
  }

  /// Gives a word that names a file its type. A file that is written again gets a new name each time.
  void type_file(Arg& arg, bool is_written) {
    if (arg.kind != Arg::Kind::literal) return;
    const std::string work = place_.work_folder + "/";
    if (!boost::starts_with(arg.text, work)) {
      if (is_written) kernel_.fail("a command writes " + arg.text + ", which is not below ${output}");
      if (std::error_code ignored;
          boost::starts_with(arg.text, "/") && fs::is_regular_file(arg.text, ignored))
        arg = Arg::input({Root::none, arg.text});
      return;
    }
    const std::string name = fs::path(arg.text.substr(work.size())).lexically_normal();
    if (is_written) {
      if (!boost::starts_with(name, kOutputFolder))
        kernel_.fail("a command writes " + name + ", which is not below ${output}");
      const fs::path folder = std::string(kOutputFolder) + std::to_string(commands_);
      arg = Arg::output(written_[name] = work_file(folder / fs::path(name).filename()));
    } else if (const auto known = written_.find(name); known != written_.end()) {
      arg = Arg::input(known->second);
    } else {
      arg = Arg::source(work_file(name));
    }
  }

  void type_compile(Job& job, const Args& options) {
    job.args = place_.type_paths(std::move(job.args));
    const auto flag =
        std::find_if(job.args.begin(), job.args.end(), [](const Arg& arg) { return arg.text == "-o"; });
    if (flag == job.args.end() || flag + 1 == job.args.end())
      kernel_.fail("a compile of " + request_.entry + " has no separate -o");
    for (Arg& arg : job.args) {
      if (&arg != &flag[1]) type_file(arg, false);
    }
    type_file(flag[1], true);
    job.args.insert(flag, options.begin(), options.end());
    job.dependencies = Dependencies::compiler;
    job.extra_inputs = resources_;
  }

  /// With one file, objcopy works in place, and with two it writes the second.
  void type_objcopy(Job& job) {
    const auto is_ours = [&](const Arg& arg) {
      return boost::starts_with(arg.text, place_.work_folder + "/");
    };
    if (job.args.empty() || !is_ours(job.args.back()))
      kernel_.fail("an objcopy must end in a file below ${output}");
    if (std::count_if(job.args.begin(), job.args.end(), is_ours) == 1)
      job.args.push_back(Arg(job.args.back()));
    for (Arg& arg : job.args) type_file(arg, &arg == &job.args.back());
  }

  void add_command(Steps& steps, const Value& command, const std::string& object, const Args& options) {
    Job job{object + ", command " + std::to_string(++commands_), {}, expand(command.at("cmd"))};
    const std::string tool = job.args.empty() ? "" : job.args.front().text;
    if (!boost::starts_with(tool, "/") || !environment_.find_program(tool))
      command.fail("the tool '" + tool + "' is not the absolute path of a program");
    job.program = {Root::none, tool};
    job.args.erase(job.args.begin());
    command.at("type").choice({"compile", "objcopy"}) == 0 ? type_compile(job, options) : type_objcopy(job);
    steps.run(std::move(job));
  }

  void add_objects(Steps& steps, const std::string& type, const Args& options) {
    for (const Value& object : kernel_["objects"].items()) {
      if (object.at("object_type").text() != type) continue;
      for (const Value& command : object.at("commands").items()) add_command(steps, command, type, options);
      for (Arg& output : expand(object.at("outputs"))) {
        type_file(output, false);
        objects_.push_back(std::move(output));
      }
    }
  }

  const Recording& recording_;
  const Value& kernel_;
  const Specialization& request_;
  const KernelManifest::Place place_;
  const std::string source_folder_;
  const Environment& environment_;
  std::vector<Path> resources_;
  std::map<std::string, Path> written_;  ///< The latest file for each name that the commands use.
  std::size_t commands_ = 0;
  Args objects_;
};

class Manifest final : public KernelManifest {
 public:
  Manifest(Recording recording, const Environment& environment)
      : recording_(std::move(recording)), environment_(environment) {}

  const std::string& id() const override { return recording_.manifest["resource_id"].text(); }

  const Value& soc() const override { return recording_.manifest["soc_version"]; }

  std::string folder() const override {
    const std::lock_guard lock(mutex_);
    if (folder_.empty()) folder_ = find_source().parent_path();
    return folder_;
  }

  std::unique_ptr<Recipe> recipe(const Specialization& request, const Place& place) const override {
    const Value& kernels = recording_.manifest["kernels"];
    if (const Value* kernel = find_by(kernels, "kernel_name", request.entry))
      return std::make_unique<ManifestRecipe>(recording_, *kernel, request, place, folder(), environment_);
    std::vector<std::string_view> names;
    for (const Value& kernel : kernels.items()) names.emplace_back(kernel["kernel_name"].text());
    kernels.fail("there is no kernel '" + request.entry + "'" + suggest(request.entry, names));
  }

 private:
  fs::path find_source() const {
    const Value& name = recording_.manifest["source_file"];
    std::vector<std::string> found;
    for (const fs::path& file : files_below(recording_.sources)) {
      if (file.filename() == fs::path(name.text()).filename()) found.push_back(file);
    }
    if (found.size() == 1) return found[0];
    name.fail("exactly one file below " + recording_.sources.string() + " must be named " + name.text() +
              (found.empty() ? ", but none is" : ", but there are " + boost::join(found, " and ")));
  }

  const Recording recording_;
  const Environment& environment_;
  mutable std::mutex mutex_;
  mutable std::string folder_;
};

}  // namespace

std::unique_ptr<KernelManifest> open_manifest(Recording recording, const Environment& environment) {
  const Value& manifest = recording.manifest;
  if (manifest.at("schema_version").text() != "1.0")
    manifest.fail("this kiln reads the schema 1.0, not " + manifest["schema_version"].text());
  for (const char* key : {"resource_id", "soc_version", "source_file"}) {
    if (manifest.at(key).text().empty()) manifest.fail(std::string(key) + " is empty");
  }
  for (const Value& kernel : manifest.at("kernels").items()) check_kernel(kernel);
  return std::make_unique<Manifest>(std::move(recording), environment);
}

}  // namespace kiln::opp
