// A plugin as it was built for version 1. It overrides every virtual function that plugins implement, calls
// every one that kiln implements, and logs what it is given and what it gives.

#include <array>
#include <mutex>
#include <utility>

#include "show.h"

namespace {

using namespace kiln;
using compat::place;
using compat::show;
using Texts = std::vector<std::string>;

std::mutex log_mutex;
std::string call_log;

template <typename... T>
void note(const char* function, const T&... values) {
  const std::lock_guard lock(log_mutex);
  call_log += show(function, values...) + "\n";
}

template <typename Result, typename... T>
Result answer(const char* function, Result result, const T&... arguments) {
  note(function, result, arguments...);
  return result;
}

class V1Observer final : public Observer {
 public:
  void ran(Stage stage, const Texts& command, std::string_view output) override {
    note("Observer::ran", stage, command, output);
  }
  void finished(bool succeeded) override { note("Observer::finished", succeeded); }
};

/// Really builds: it joins the source to a generated file.
class V1Recipe final : public Recipe {
 public:
  explicit V1Recipe(std::string name, Path source = {}, Args flags = {})
      : name_(std::move(name)), source_(std::move(source)), flags_(std::move(flags)) {}
  ~V1Recipe() override { note("~Recipe"); }

  std::string name() const override { return answer("Recipe::name", name_); }

  void discover(Steps& steps) override {
    note("Recipe::discover", work_file("seed"), "written\n");
    steps.write(work_file("seed"), "written\n");
  }

  void generate(Steps& steps) override {
    const auto extend = [](const Texts& contents) { return contents.at(0) + "generated\n"; };
    steps.run(
        answer("Recipe::generate", Task{"task", {work_file("seed")}, "1", work_file("head"), extend, false}));
  }

  void compile(Steps& steps) override {
    Job job{"job", {Root::none, "/bin/sh"}, flags_, Dependencies::declared, {work_file("seed")}, {"V1_MODE"}};
    append(job.args, {Arg::input(work_file("head")), Arg::source(source_), Arg::output(work_file("whole"))});
    job.prefix = std::make_shared<Prefix>(Prefix{source_, Prefix::kNone, {"KEY"}, 1, "preamble", true});
    steps.run(answer("Recipe::compile", job));
  }

  void merge(Steps& steps) override {
    steps.then(answer("Recipe::merge", std::vector{work_file("whole")}),
               [](Steps& later, const Texts& contents) {
                 later.write(work_file("last"), contents.at(0) + "continued\n");
               });
  }

  void link(Steps& steps) override {
    note("Recipe::link", work_file("last"), name_ + ".txt");
    steps.publish(work_file("last"), name_ + ".txt");
  }

  void describe(Steps& steps) override { steps.warn(answer("Recipe::describe", "a warning of version 1")); }

  Observer* observer() override {
    note("Recipe::observer");
    return &observer_;
  }

 private:
  std::string name_;
  Path source_;
  Args flags_;
  V1Observer observer_;
};

class V1Toolchain final : public Toolchain {
 public:
  explicit V1Toolchain(const Profile& profile) : profile_(profile) {}
  ~V1Toolchain() override { note("~Toolchain"); }

  std::string toolkit() const override { return answer("Toolchain::toolkit", "/v1/toolkit"); }
  std::string summary() const override { return answer("Toolchain::summary", "version 1"); }

  std::vector<std::unique_ptr<Recipe>> recipes(const Unit& unit) const override {
    const Facts facts{{{"mode", "joined"}}, {{"word", "edited"}}};
    Args flags;
    profile_.edit("compile", unit, facts, flags);
    note("Toolchain::recipes", unit, unit.absolute(unit.locate("located")), facts, flags);
    std::vector<std::unique_ptr<Recipe>> recipes;
    recipes.push_back(std::make_unique<V1Recipe>(unit.name, unit.source, flags));
    return recipes;
  }

  std::unique_ptr<Recipe> module_recipe(const Unit& unit) const override {
    note("Toolchain::module_recipe", unit);
    return std::make_unique<V1Recipe>("module");
  }

  std::unique_ptr<Recipe> specialized_recipe(const Unit& unit, const std::string& name,
                                             const Specialization& request) const override {
    note("Toolchain::specialized_recipe", unit, name, request);
    return std::make_unique<V1Recipe>(name);
  }

  Texts layouts() const override { return answer("Toolchain::layouts", Texts{"indexed"}); }

  std::map<std::string, std::string> index(const std::string& layout,
                                           const std::string& output_folder) const override {
    return answer("Toolchain::index", std::map<std::string, std::string>{{"index.txt", layout}}, layout,
                  output_folder);
  }

  std::vector<Finding> examine() const override {
    return answer("Toolchain::examine", std::vector<Finding>{{Finding::Level::warning, "text", "cure"}});
  }

 private:
  const Profile& profile_;
};

class V1ToolchainPlugin final : public ToolchainPlugin {
 public:
  std::vector<Setting> settings() const override {
    return answer("ToolchainPlugin::settings",
                  std::vector<Setting>{{"depth", [](const Value& value) { value.number(); }}});
  }

  std::unique_ptr<Toolchain> open(const Profile& profile, const Environment& environment) const override {
    note("ToolchainPlugin::open", profile.soc(), profile.values(), environment);
    return std::make_unique<V1Toolchain>(profile);
  }
};

class V1Probe final : public DeviceProbe {
 public:
  std::string detect(const Ask& ask) const override {
    return answer("DeviceProbe::detect", ask({"smi", "--name"}).value_or("no chip"));
  }
};

class V1Importer final : public ProjectImporter {
 public:
  std::string looks_for() const override { return answer("ProjectImporter::looks_for", "old sources"); }
  Draft draft(const std::string& sources, const std::string& project) const override {
    return answer("ProjectImporter::draft", Draft{"kernels: []", 2, 3}, sources, project);
  }
};

class V1Connection final : public RemoteStorage::Connection {
 public:
  ~V1Connection() override { note("~Connection"); }

  std::vector<std::optional<std::string>> get(const Texts& names, std::size_t max_size,
                                              const RemoteStorage::Progress& progress) override {
    return answer("Connection::get", std::vector<std::optional<std::string>>{"bytes", std::nullopt}, names,
                  max_size, progress(5));
  }

  void put(const std::vector<RemoteStorage::Object>& objects,
           const RemoteStorage::Progress& progress) override {
    note("Connection::put", objects, progress(6));
  }
};

class V1Storage final : public RemoteStorage {
 public:
  std::unique_ptr<Connection> open(const Address& address) const override {
    note("RemoteStorage::open", address);
    return std::make_unique<V1Connection>();
  }
};

class V1Codec final : public RemoteCodec {
 public:
  std::string hash(std::string_view bytes) const override {
    return answer("RemoteCodec::hash", "hash", bytes);
  }
  std::string compress(std::string_view bytes) const override {
    return answer("RemoteCodec::compress", "packed", bytes);
  }
  std::optional<std::string> decompress(std::string_view packed, std::size_t max_size) const override {
    return answer("RemoteCodec::decompress", std::optional<std::string>("unpacked"), packed, max_size);
  }
};

class V1Runtime final : public Runtime {
 public:
  ~V1Runtime() override { note("~Runtime"); }

  void* context() const override { return answer<void*>("Runtime::context", &handles_[0]); }
  bool has_handles() const override { return answer("Runtime::has_handles", false); }
  Texts search_folders() const override { return answer("Runtime::search_folders", Texts{"/binaries"}); }
  void* load(const BinarySource& source) const override {
    return answer<void*>("Runtime::load", &handles_[1], source);
  }
  void* find(void* binary, const std::string& name, const std::string& op_type) const override {
    return answer<void*>("Runtime::find", &handles_[2], binary, name, op_type);
  }
  void launch(void* function, const std::vector<Argument>& arguments, std::uint32_t blocks,
              void* stream) const override {
    note("Runtime::launch", function, arguments, blocks, stream);
  }
  void unload(void* context, void* binary) const override { note("Runtime::unload", context, binary); }

 private:
  mutable std::array<int, 3> handles_{};
};

class V1RuntimePlugin final : public RuntimePlugin {
 public:
  std::unique_ptr<Runtime> open(const Value& values, const Environment& environment) const override {
    note("RuntimePlugin::open", values, environment);
    return std::make_unique<V1Runtime>();
  }
};

class V1Manifest final : public KernelManifest {
 public:
  ~V1Manifest() override { note("~KernelManifest"); }

  const std::string& id() const override {
    note("KernelManifest::id", id_);
    return id_;
  }

  const Value& soc() const override {
    note("KernelManifest::soc", soc_);
    return soc_;
  }

  std::string folder() const override { return answer("KernelManifest::folder", "/recorded"); }

  std::unique_ptr<Recipe> recipe(const Specialization& request, const Place& place) const override {
    note("KernelManifest::recipe", request, place, place.type_paths({"-Iinclude"}));
    return std::make_unique<V1Recipe>("recorded");
  }

 private:
  std::string id_ = "manifest";
  Value soc_{"chip", place("manifest.json", 7)};
};

class V1Packages final : public Packages {
 public:
  ~V1Packages() override { note("~Packages"); }

  Texts installed_manifests() const override {
    return answer("Packages::installed_manifests", Texts{"/installed.json"});
  }

  std::vector<std::shared_ptr<const KernelManifest>> read_manifests(const std::string& file) const override {
    if (file == "damaged")
      throw answer("Packages::read_manifests", Error(ErrorKind::io, "damaged", "output", {"tool"}));
    note("Packages::read_manifests", file);
    return {std::make_shared<V1Manifest>()};
  }

  std::optional<std::string> find_prebuilt(const PrebuiltQuery& query, const Texts& folders) const override {
    return answer("Packages::find_prebuilt", std::optional<std::string>("/prebuilt.o"), query, folders);
  }

  CallingConvention convention(const std::string& binary, std::uint64_t tiling_key) const override {
    return answer("Packages::convention",
                  CallingConvention{"entry", BinaryKind::vector_kernel, true, false, true, 8}, binary,
                  tiling_key);
  }
};

class V1PackagePlugin final : public PackagePlugin {
 public:
  std::unique_ptr<Packages> open(const Profile& profile, const Environment& environment) const override {
    note("PackagePlugin::open", profile.soc(), environment);
    return std::make_unique<V1Packages>();
  }
};

}  // namespace

KILN_PLUGIN(ToolchainPlugin, V1ToolchainPlugin);
KILN_PLUGIN(DeviceProbe, V1Probe);
KILN_PLUGIN(ProjectImporter, V1Importer);
KILN_PLUGIN(RemoteStorage, V1Storage);
KILN_PLUGIN(RemoteCodec, V1Codec);
KILN_PLUGIN(RuntimePlugin, V1RuntimePlugin);
KILN_PLUGIN(PackagePlugin, V1PackagePlugin);

/// Hands over the log, one line for each call, and empties it.
extern "C" KILN_API void v1_take_log(std::string* text) {
  const std::lock_guard lock(log_mutex);
  *text = std::exchange(call_log, {});
}

extern "C" KILN_API void v1_show_enumerators(std::string* text) {
  *text = compat::show_enumerators();
}
