// The host toolchain: the machine's own C++ compiler, run once for each key.

#include <algorithm>
#include <cstring>
#include <iterator>
#include <set>
#include <sstream>
#include <utility>

#include "host/binaries.h"
#include "host/key_archive.h"
#include "host/object_file.h"
#include "kiln/gnu_options.h"
#include "kiln/toolchain.h"
#include "tensor/operator_settings.h"
#include "util/text.h"

namespace kiln::host {
namespace {

/// An item of `tiling_keys` is a number, or a map whose other fields are for other toolchains.
std::vector<std::uint64_t> read_keys(const Value& list) {
  if (list.items().size() > kMaxVariants)
    list.fail("'tiling_keys' is past the limit of " + std::to_string(kMaxVariants) + " keys");
  std::vector<std::uint64_t> keys;
  std::set<std::uint64_t> seen;
  for (const Value& item : list.items()) {
    const Value& key = item.type() == Value::Type::map ? item.at("key") : item;
    keys.push_back(key.number());
    if (!seen.insert(keys.back()).second) key.fail("duplicate tiling key " + std::to_string(keys.back()));
  }
  if (keys.empty()) keys.push_back(0);
  return keys;
}

/// The flags for before the objects, and for after them. A library serves only the objects before it, and
/// takes the linker's options with it, as those may say how it is linked.
std::pair<Args, Args> divide_around_objects(const Args& flags) {
  const auto is_library = [](const GnuOption& option) {
    const bool is_shared = boost::ends_with(option.value, ".so") || boost::contains(option.value, ".so.");
    return option.name == "-l" ||
           (option.name.empty() && (is_shared || boost::ends_with(option.value, ".a")));
  };
  const std::vector<GnuOption> options = parse_gnu_options(flags);
  if (std::none_of(options.begin(), options.end(), is_library)) return {flags, {}};
  Args before;
  Args after;
  for (const GnuOption& option : options)
    append(is_library(option) || (option.is_link_input && !option.name.empty()) ? after : before,
           option.words);
  return {before, after};
}

/// A program, and any words that follow it.
struct Compiler {
  Path program;
  Args flags;
};

class HostRecipe : public Recipe {
 public:
  HostRecipe(const Unit& unit, const Profile& profile, const Compiler& compiler, const Binary& binary)
      : unit_(unit),
        name_(binary.name),
        suffix_(library_suffix(profile.values())),
        compiler_(compiler),
        keys_(read_keys(unit.settings["tiling_keys"])),
        compile_flags_(compiler.flags),
        link_flags_(compiler.flags) {
    bool sanitizer = unit.sanitizer;
    for (const Arg& option : unit.options) sanitizer = sanitizer || option.text == "-sanitizer";
    const Facts facts{{{"sanitizer", sanitizer ? "true" : "false"}}};
    profile.edit("compile", unit, facts, compile_flags_);
    profile.edit("link", unit, facts, link_flags_);
    append(compile_flags_, binary.macros);
    if (!binary.macros.empty()) exports_ = kNoCxxSymbols;
    sort_options(unit.options);
  }

  std::string name() const override { return name_; }

  void compile(Steps& steps) override {
    const auto prefix = std::make_shared<const Prefix>(
        Prefix{unit_.source, unit_.prefix_header, {"TILING_KEY_VAR", unit_.entry}, keys_.size()});
    for (const std::uint64_t key : keys_) {
      const std::string number = std::to_string(key);
      Job job{"key " + number, compiler_.program, {}, Dependencies::compiler};
      job.prefix = prefix;
      job.args.reserve(compile_flags_.size() + 6);
      append(job.args, compile_flags_);
      job.args.emplace_back("-DTILING_KEY_VAR=" + number + "UL");
      job.args.emplace_back("-D" + unit_.entry + "=" + name_ + "_" + number);
      append(job.args, {"-c", Arg::source(unit_.source), "-o", Arg::output(object(key))});
      steps.run(std::move(job));
    }
  }

  void merge(Steps& steps) override {
    if (keys_.size() == 1) return;
    Task task{"", {}, {}, archive(), [keys = keys_](const auto& objects) {
                return archive_of_keys(keys, objects);
              }};
    task.output_is_text = false;
    for (const std::uint64_t key : keys_) task.inputs.push_back(object(key));
    steps.run(std::move(task));
    if (!hides_symbols_of_archives()) return;
    for (const std::uint64_t key : keys_) {
      Task member{"key " + std::to_string(key),
                  {object(key)},
                  std::to_string(key),
                  merged_object(key),
                  [key](const auto& objects) { return object_of_key(key, objects[0]); }};
      member.output_is_text = false;
      steps.run(std::move(member));
    }
  }

  void link(Steps& steps) override {
    if (!exports_.empty()) {
      const Path script = work_file("exports.map");
      steps.write(script, exports_);
      append(link_flags_, {"-Xlinker", {Arg::Kind::input, script, "--version-script="}});
    }
    const Path library = work_file(name_ + ".so");
    const auto [before, after] = divide_around_objects(link_flags_);
    Job job{"", compiler_.program, before, Dependencies::linker};
    if (keys_.size() == 1) {
      job.args.push_back(Arg::input(object(keys_.front())));
    } else if (hides_symbols_of_archives()) {
      for (const std::uint64_t key : keys_) job.args.push_back(Arg::input(merged_object(key)));
    } else {
      append(job.args, {"-Wl,--whole-archive", Arg::input(archive()), "-Wl,--no-whole-archive"});
    }
    append(job.args, after);
    append(job.args, libraries_);
    append(job.args, {"-o", Arg::output(library)});
    steps.run(std::move(job));
    steps.publish(library, name_ + suffix_);
  }

  /// A wrong entry compiles and links, and would fail only when it is called.
  void describe(Steps& steps) override {
    // After later steps, only a second mention gives the library as it was linked.
    const std::vector<Path> files(unit_.settings["after_link"] ? 2 : 1, work_file(name_ + ".so"));
    steps.then(files, [this](Steps& later, const std::vector<std::string>& contents) {
      const std::string& library = contents.back();
      const std::string symbol = name_ + "_" + std::to_string(keys_.front());
      if (::memmem(library.data(), library.size(), symbol.c_str(), symbol.size() + 1) == nullptr) {
        later.warn("the library lacks " + symbol + ", as the source has no extern \"C\" function '" +
                   unit_.entry + "'; check 'entry'");
      } else if (links_with("-shared") && ObjectFile::can_read(library)) {
        warn_of_hidden_entry(later, ObjectFile(library).exports());
      }
    });
  }

 protected:
  /// The loader would let libraries that are built from one source share their inline variables and
  /// the statics of their templates.
  static constexpr const char* kNoCxxSymbols = "{ local: _Z*; };\n";

  Path object(std::uint64_t key) const { return work_file(name_ + "_" + std::to_string(key) + ".o"); }

  Path archive() const { return work_file(name_ + ".a"); }

  Path merged_object(std::uint64_t key) const { return work_file("merged_" + object(key).name); }

  bool links_with(std::string_view flag) const {
    const auto has_it = [&](const Arg& arg) { return boost::contains(arg.text, flag); };
    return std::any_of(link_flags_.begin(), link_flags_.end(), has_it) ||
           std::any_of(libraries_.begin(), libraries_.end(), has_it);
  }

  void warn_of_hidden_entry(Steps& steps, const std::set<std::string>& exports) const {
    for (const std::uint64_t key : keys_) {
      const std::string symbol = name_ + "_" + std::to_string(key);
      if (exports.count(symbol) != 0) continue;
      return steps.warn("the library does not export " + symbol + "; check that '" + unit_.entry +
                        "' is not static, nor hidden by -fvisibility or a version script");
    }
  }

  bool hides_symbols_of_archives() const { return links_with("-exclude-libs"); }

  void sort_options(const Args& options) {
    for (GnuOption& option : parse_gnu_options(options)) {
      if (option.name == "-sanitizer") continue;
      if (option.name.empty()) declare_input(option);
      if (option.affects_compile) append(compile_flags_, option.words);
      if (option.affects_link) append(option.is_link_input ? libraries_ : link_flags_, option.words);
    }
  }

  /// An object or a library that is given by its path.
  static void declare_input(GnuOption& option) {
    Arg& word = option.words.front();
    if (option.affects_compile) {
      throw Error(ErrorKind::configuration, word.origin,
                  "a kernel has one source, so '" + word.text +
                      "' cannot be among its options; #include it, or link its object");
    }
    word.kind = Arg::Kind::input;
    word.path = {word.text.rfind('/', 0) == 0 ? Root::none : Root::project, std::exchange(word.text, {})};
  }

  const Unit& unit_;
  const std::string name_;
  const std::string suffix_;
  const Compiler& compiler_;
  std::vector<std::uint64_t> keys_;
  Args compile_flags_;
  Args link_flags_;
  Args libraries_;
  std::string exports_;  ///< A version script; with none, every symbol is exported.
};

/// The JIT's library. It exports the entry alone, or what the setting `exports` lists.
class ModuleRecipe final : public HostRecipe {
 public:
  ModuleRecipe(const Unit& unit, const Profile& profile, const Compiler& compiler)
      : HostRecipe(unit, profile, compiler, {unit.name}) {
    Facts facts;
    facts.variables.emplace("kernel_type", unit.settings.at("kernel_type").text());
    profile.edit("jit_compile", unit, facts, compile_flags_);
    profile.edit("jit_link", unit, facts, link_flags_);
    const std::vector<std::string> names = unit.settings["exports"].texts();
    std::string listed = names.empty() ? unit.entry + "; " : "";
    for (const std::string& name : names) listed += name + "; ";
    const bool wants_all = std::find(names.begin(), names.end(), "*") != names.end();
    exports_ = wants_all ? kNoCxxSymbols : "{ global: " + listed + "local: *; };\n";
  }

  void compile(Steps& steps) override {
    Job job{"", compiler_.program, compile_flags_, Dependencies::compiler};
    append(job.args, {"-c", Arg::source(unit_.source), "-o", Arg::output(object(0))});
    Prefix prefix{unit_.source, unit_.prefix_header};
    for (const GnuOption& option : parse_gnu_options(unit_.options)) {
      if (option.name == "-D")
        prefix.variant_macros.push_back(option.value.substr(0, option.value.find('=')));
    }
    job.prefix = std::make_shared<const Prefix>(std::move(prefix));
    steps.run(std::move(job));
  }

  /// Loading it shows whether the entry is there.
  void describe(Steps& /*steps*/) override {}
};

/// One key, with constants: those of `static_shape`, or of a specialization.
class ConstantRecipe final : public HostRecipe {
 public:
  ConstantRecipe(const Unit& unit, const Profile& profile, const Compiler& compiler, const Binary& binary,
                 const Specialization* request)
      : HostRecipe(unit, profile, compiler, binary), request_(request) {
    const Value key = request != nullptr ? Value(std::to_string(request->tiling_key), unit.where)
                                         : unit.settings["static_shape"]["tiling_key"];
    if (std::find(keys_.begin(), keys_.end(), key.number()) == keys_.end())
      key.fail(unit.name + " has no tiling key " + key.text() + "; list it in 'tiling_keys'");
    keys_ = {key.number()};
    exports_ = kNoCxxSymbols;
    if (request != nullptr) sort_options(request->options);
    append(compile_flags_, {"-include", Arg::input(header_)});
  }

  void discover(Steps& steps) override {
    if (request_ != nullptr) {
      if (request_->super_kernel) steps.warn("host has no super kernels, so only the basic kernel is built");
      return steps.write(header_, constants_header(request_->arguments));
    }
    const Value& file = unit_.settings["static_shape"]["tiling_data"];
    steps.then({unit_.locate(file)}, [this, &file](Steps& later, const std::vector<std::string>& contents) {
      if (contents[0].empty()) file.fail("the file of tiling data is empty");
      later.write(header_, tiling_header(contents[0]));
    });
  }

 private:
  const Specialization* request_;
  const Path header_ = work_file("kiln_constants.h");
};

class HostToolchain final : public Toolchain {
 public:
  HostToolchain(const Profile& profile, const Environment& environment) : profile_(profile) {
    library_suffix(profile.values());
    // $CXX is for this machine, so it must not take the place of a chip's cross compiler.
    const Value& named = profile.values()["compiler"];
    std::vector<std::string> words = named.texts();
    origin_ = named ? named.where().str() : "CXX";
    if (!named) words = {environment["CXX"]};
    if (!named && words[0].empty()) {
      words = {"c++"};
      origin_ = "PATH";
    }
    // As in make, it may carry flags; a path with spaces is tried whole first.
    if (words.size() == 1 && !environment.find_program(words[0])) {
      std::istringstream line(words[0]);
      words.assign(std::istream_iterator<std::string>(line), {});
    }
    const std::string name = words.empty() ? "" : words[0];
    if (named && name.find('/') != std::string::npos && name[0] != '/')
      named.fail("'" + name + "' is relative to no folder; write \"${profile_dir}/" + name + "\"");
    const std::optional<std::string> program = environment.find_program(name);
    if (!program) {
      throw Error(ErrorKind::configuration, named.where(),
                  "cannot find the C++ compiler '" + name + "'; " +
                      (named ? "install it, or give its path" : "install one, or name it in CXX"));
    }
    compiler_.program = {Root::none, *program};
    for (std::size_t i = 1; i < words.size(); ++i) compiler_.flags.emplace_back(words[i], named.where());
  }

  std::string summary() const override { return compiler_.program.name + ", from " + origin_; }

  std::vector<std::unique_ptr<Recipe>> recipes(const Unit& unit) const override {
    std::vector<std::unique_ptr<Recipe>> recipes;
    for (const Binary& binary : binaries_of(unit, profile_.values())) {
      recipes.push_back(unit.settings["static_shape"]
                            ? std::make_unique<ConstantRecipe>(unit, profile_, compiler_, binary, nullptr)
                            : std::make_unique<HostRecipe>(unit, profile_, compiler_, binary));
    }
    return recipes;
  }

  std::unique_ptr<Recipe> specialized_recipe(const Unit& unit, const std::string& name,
                                             const Specialization& request) const override {
    for (const Binary& binary : binaries_of(unit, profile_.values())) {
      if (binary.name == name && !unit.settings["static_shape"])
        return std::make_unique<ConstantRecipe>(unit, profile_, compiler_, binary, &request);
    }
    return nullptr;
  }

  std::unique_ptr<Recipe> module_recipe(const Unit& unit) const override {
    return std::make_unique<ModuleRecipe>(unit, profile_, compiler_);
  }

 private:
  const Profile& profile_;
  Compiler compiler_;
  std::string origin_;
};

class HostPlugin final : public ToolchainPlugin {
 public:
  std::vector<Setting> settings() const override {
    std::vector<Setting> settings = tensor::declare_operator_settings();
    settings.push_back({"tiling_keys", read_keys});
    return settings;
  }

  std::unique_ptr<Toolchain> open(const Profile& profile, const Environment& environment) const override {
    return std::make_unique<HostToolchain>(profile, environment);
  }
};

}  // namespace
}  // namespace kiln::host

KILN_PLUGIN(ToolchainPlugin, kiln::host::HostPlugin);
