// Calls a plugin of version 1 through today's loader and headers. Each side shows what it saw of a call.

#include <gmock/gmock.h>

#include "plugin/plugins.h"
#include "show.h"
#include "support/shared_library.h"

namespace kiln::compat {
namespace {

using Texts = std::vector<std::string>;

Value settings() {
  Value map = Value::empty(Value::Type::map, place("map.yaml", 1));
  map.set("list", Value::list({{"item", place("item.yaml", 3)}, {}}), place("key.yaml", 5));
  return map;
}

Unit unit() {
  return {"name",
          "entry",
          {Root::project, "source"},
          {{"-O2", place("kiln.yaml", 7)}},
          true,
          "header",
          settings(),
          "layout",
          place("kiln.yaml", 9),
          [](const Value& name) {
            return Path{Root::project, name.text()};
          },
          [](const Path& path) { return "/project/" + path.name; }};
}

Specialization specialization() {
  return {"entry", 11, {"constant", ""}, {"-DBASIC"}, true, {"-DSUPER"}};
}

class FakeProfile final : public Profile {
 public:
  const std::string& soc() const override { return soc_; }
  const Value& values() const override { return values_; }
  void edit(std::string_view list, const Unit& edited, const Facts& facts, Args& args) const override {
    args.emplace_back(std::string(list) + " of " + edited.name);
    given_facts = facts;
  }

  mutable Facts given_facts;

 private:
  std::string soc_ = "chip";
  Value values_ = settings();
};

class FakeSteps final : public Steps {
 public:
  void run(Job job) override { last = {"run job", show(job)}; }
  void run(Task task) override { last = {"run task: " + task.run({"input\n"}), show(task)}; }
  void write(const Path& file, std::string text) override { last = {"write: " + text, show(file, text)}; }
  void then(std::vector<Path> files, Continuation next) override {
    next(*this, {"made\n"});
    last = {"then " + last.action, show(files)};
  }
  void publish(const Path& file, std::string name) override { last = {"publish", show(file, name)}; }
  void warn(std::string message) override { last = {"warn", show(message)}; }

  struct Call {
    std::string action;
    std::string arguments;
  };
  Call last;
};

class Version1 : public testing::Test {
 protected:
  Version1() { ask("v1_take_log"); }

  std::string ask(const std::string& function) const {
    std::string text;
    reinterpret_cast<void (*)(std::string*)>(library.find(function))(&text);
    return text;
  }

  /// The plugin must have seen this one call. `values` are its result, then its arguments.
  template <typename... T>
  void expect_call(const char* function, const T&... values) const {
    EXPECT_EQ(ask("v1_take_log"), show(function, values...) + "\n");
  }

  template <typename Pointer>
  void expect_destroyed(const char* destructor, Pointer& object) const {
    object = {};
    expect_call(destructor);
  }

  void expect_recipe(std::unique_ptr<Recipe> recipe, const std::string& name) const {
    EXPECT_EQ(recipe->name(), name);
    expect_call("Recipe::name", name);
    expect_destroyed("~Recipe", recipe);
  }

  std::unique_ptr<Toolchain> open_toolchain() {
    auto toolchain = plugins.get<ToolchainPlugin>("v1").open(profile, environment);
    expect_call("ToolchainPlugin::open", profile.soc(), profile.values(), environment);
    return toolchain;
  }

  std::unique_ptr<Packages> open_packages() {
    auto packages = plugins.get<PackagePlugin>("v1").open(profile, environment);
    expect_call("PackagePlugin::open", profile.soc(), environment);
    return packages;
  }

  const Environment environment{{{"KILN_PLUGIN_PATH", KILN_V1_PLUGIN_FOLDER}}};
  const FakeProfile profile{};
  Plugins plugins{environment};
  SharedLibrary library{plugins.file_of("v1"), SharedLibrary::Unload::never};
};

TEST_F(Version1, EnumeratorsKeepTheirNumbers) {
  EXPECT_EQ(ask("v1_show_enumerators"), show_enumerators());
}

TEST_F(Version1, SettingsAreCheckedAndBlameTheirPlace) {
  const auto declared = plugins.get<ToolchainPlugin>("v1").settings();
  expect_call("ToolchainPlugin::settings", declared);
  declared.at(0).check("3");
  try {
    declared.at(0).check({"deep", place("kiln.yaml", 4)});
    FAIL() << "the value was accepted";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::configuration);
    EXPECT_EQ(error.where().str(), "kiln.yaml:4:5");
  }
}

TEST_F(Version1, Toolchain) {
  auto toolchain = open_toolchain();
  expect_call("Toolchain::toolkit", toolchain->toolkit());
  expect_call("Toolchain::summary", toolchain->summary());
  expect_call("Toolchain::layouts", toolchain->layouts());
  expect_call("Toolchain::index", toolchain->index("layout", "/out"), "layout", "/out");
  expect_call("Toolchain::examine", toolchain->examine());

  auto recipes = toolchain->recipes(unit());
  expect_call("Toolchain::recipes", unit(), "/project/located", profile.given_facts, Args{"compile of name"});
  expect_recipe(std::move(recipes.at(0)), "name");

  auto module = toolchain->module_recipe(unit());
  expect_call("Toolchain::module_recipe", unit());
  expect_recipe(std::move(module), "module");

  auto specialized = toolchain->specialized_recipe(unit(), "binary", specialization());
  expect_call("Toolchain::specialized_recipe", unit(), "binary", specialization());
  expect_recipe(std::move(specialized), "binary");
  expect_destroyed("~Toolchain", toolchain);
}

TEST_F(Version1, RecipeStepsAndObserver) {
  const auto toolchain = open_toolchain();
  const auto recipes = toolchain->recipes(unit());
  Recipe& recipe = *recipes.at(0);
  ask("v1_take_log");

  const auto expect_stage = [&](void (Recipe::*stage)(Steps&), const char* name, const char* action) {
    FakeSteps steps;
    (recipe.*stage)(steps);
    EXPECT_EQ(steps.last.action, action);
    EXPECT_EQ(ask("v1_take_log"), show(name) + steps.last.arguments + "\n");
  };
  expect_stage(&Recipe::discover, "Recipe::discover", "write: written\n");
  expect_stage(&Recipe::generate, "Recipe::generate", "run task: input\ngenerated\n");
  expect_stage(&Recipe::compile, "Recipe::compile", "run job");
  expect_stage(&Recipe::merge, "Recipe::merge", "then write: made\ncontinued\n");
  expect_stage(&Recipe::link, "Recipe::link", "publish");
  expect_stage(&Recipe::describe, "Recipe::describe", "warn");

  Observer* observer = recipe.observer();
  expect_call("Recipe::observer");
  observer->ran(Stage::link, {"ld", "a.o"}, "output");
  expect_call("Observer::ran", Stage::link, Texts{"ld", "a.o"}, "output");
  observer->finished(true);
  expect_call("Observer::finished", true);
}

TEST_F(Version1, DeviceProbe) {
  const auto run = [](const Texts& argv) { return std::optional(argv.at(0) + " " + argv.at(1)); };
  EXPECT_EQ(plugins.get<DeviceProbe>("v1").detect(run), "smi --name");
  expect_call("DeviceProbe::detect", "smi --name");
}

TEST_F(Version1, ProjectImporter) {
  const auto& importer = plugins.get<ProjectImporter>("v1");
  expect_call("ProjectImporter::looks_for", importer.looks_for());
  expect_call("ProjectImporter::draft", importer.draft("/sources", "/project"), "/sources", "/project");
}

TEST_F(Version1, RemoteStorage) {
  const RemoteStorage::Address address{"scheme",   "location", "user",
                                       "password", "ca",       std::chrono::seconds(2)};
  auto connection = plugins.get<RemoteStorage>("v1").open(address);
  expect_call("RemoteStorage::open", address);

  const Texts names{"a/b", "c/d"};
  const auto goes_on = [](std::size_t bytes) { return bytes == 5; };
  expect_call("Connection::get", connection->get(names, 100, goes_on), names, 100, true);
  const std::vector<RemoteStorage::Object> objects{{"name", "bytes"}};
  connection->put(objects, goes_on);
  expect_call("Connection::put", objects, false);
  expect_destroyed("~Connection", connection);
}

TEST_F(Version1, RemoteCodec) {
  const auto& codec = plugins.get<RemoteCodec>("v1");
  expect_call("RemoteCodec::hash", codec.hash("a"), "a");
  expect_call("RemoteCodec::compress", codec.compress("b"), "b");
  expect_call("RemoteCodec::decompress", codec.decompress("c", 100), "c", 100);
}

TEST_F(Version1, Runtime) {
  auto runtime = plugins.get<RuntimePlugin>("v1").open(profile.values(), environment);
  expect_call("RuntimePlugin::open", profile.values(), environment);
  expect_call("Runtime::has_handles", runtime->has_handles());
  expect_call("Runtime::search_folders", runtime->search_folders());
  void* context = runtime->context();
  expect_call("Runtime::context", context);

  const BinarySource source{"name", "/file", "bytes", BinaryKind::cpu_custom};
  void* binary = runtime->load(source);
  expect_call("Runtime::load", binary, source);
  void* function = runtime->find(binary, "entry", "Type");
  expect_call("Runtime::find", function, binary, "entry", "Type");

  int memory = 0;
  void* stream = &memory;
  const std::vector arguments{Argument::integer(7), Argument::output(&memory, sizeof memory)};
  runtime->launch(function, arguments, 8, stream);
  expect_call("Runtime::launch", function, arguments, 8, stream);
  runtime->unload(context, binary);
  expect_call("Runtime::unload", context, binary);
  expect_destroyed("~Runtime", runtime);
}

TEST_F(Version1, Packages) {
  auto packages = open_packages();
  expect_call("Packages::installed_manifests", packages->installed_manifests());
  expect_call("Packages::convention", packages->convention("/k.o", 12), "/k.o", 12);

  int memory = 0;
  Operator op{"Type",
              {{"float16", {2, 3}, &memory, "NZ", true, 4}},
              {{"int8", {-2}}},
              {{"axis", "1"}},
              "instance",
              "/project",
              OperatorEngine::vector,
              true,
              false,
              13,
              "tiling",
              14,
              &memory};
  op.cancellation.request();
  const PrebuiltQuery query{op, profile.values(), true, 15};
  expect_call("Packages::find_prebuilt", packages->find_prebuilt(query, {"/out"}), query, Texts{"/out"});
  try {
    packages->read_manifests("damaged");
    FAIL() << "the file was accepted";
  } catch (const Error& error) {
    expect_call("Packages::read_manifests", error);
  }
  expect_destroyed("~Packages", packages);
}

TEST_F(Version1, KernelManifest) {
  const auto packages = open_packages();
  auto manifest = packages->read_manifests("/manifest.json").at(0);
  expect_call("Packages::read_manifests", "/manifest.json");
  expect_call("KernelManifest::id", manifest->id());
  expect_call("KernelManifest::soc", manifest->soc());
  expect_call("KernelManifest::folder", manifest->folder());

  const KernelManifest::Place where{
      "/work", [](const Args& flags) {
        return Args{Arg::include_folder({Root::checkout, flags.at(0).text.substr(2)})};
      }};
  auto recipe = manifest->recipe(specialization(), where);
  expect_call("KernelManifest::recipe", specialization(), where,
              Args{Arg::include_folder({Root::checkout, "include"})});
  expect_recipe(std::move(recipe), "recorded");
  expect_destroyed("~KernelManifest", manifest);
}

}  // namespace
}  // namespace kiln::compat
