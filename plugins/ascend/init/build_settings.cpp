#include "ascend/init/build_settings.h"

#include <algorithm>

#include "ascend/init/cmake_options.h"
#include "kiln/gnu_options.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

using Words = std::vector<std::string>;

struct PlacedCommand : CMakeCommand {
  fs::path folder;
  std::string place;  ///< Its file and line.
};

/// The wanted commands, in each folder from the top of the tree down to the operator's op_host and op_kernel.
std::vector<PlacedCommand> operator_commands(Context& context, fs::path folder,
                                             bool (*is_wanted)(const std::string&)) {
  std::vector<fs::path> folders{folder, folder / "op_host", folder / "op_kernel"};
  while (folder != context.tree.top() && folder.has_relative_path())
    folders.insert(folders.begin(), folder = folder.parent_path());
  std::vector<PlacedCommand> found;
  for (const fs::path& each : folders) {
    const fs::path file = each / "CMakeLists.txt";
    for (const CMakeCommand& command : context.cmake.commands(file)) {
      if (is_wanted(command.name)) found.push_back({command, each, place_of(context.tree, file, command)});
    }
  }
  return found;
}

/// Whether a text such as "-DA -DB" may be meant as several options, unlike "-mllvm -x".
bool joins_options(std::string text) {
  if (boost::starts_with(text, "-D") || boost::starts_with(text, "-U") || boost::starts_with(text, "-I"))
    std::replace_if(
        text.begin(), text.end(), [](char c) { return c == ',' || c == ';'; }, ' ');
  std::replace(text.begin(), text.end(), '\t', ' ');
  const Words words = util::split(text, ' ');
  const std::vector<GnuOption> options = parse_gnu_options({words.begin(), words.end()});
  return options.size() > 1 && std::any_of(options.begin() + 1, options.end(),
                                           [](const GnuOption& option) { return !option.name.empty(); });
}

class BuildReader {
 public:
  BuildReader(Context& context, const fs::path& folder, const std::string& op_type, const std::string& soc,
              Doubts& doubts)
      : context_(context), folder_(folder), op_type_(op_type), soc_(soc), doubts_(doubts) {}

  BuildSettings read() {
    for (const PlacedCommand& command : operator_commands(context_, folder_, is_kernel_command)) {
      if (command.name == "add_kernel_sources") {
        if (is_own(command)) read_kernel_sources(command);
      } else {
        read_call(command);
      }
    }
    add_kernel_settings();
    for (const PlacedCommand& command : operator_commands(context_, folder_, is_modules_command)) {
      if (is_own(command)) read_tiling_folder(command);
    }
    return std::move(settings_);
  }

 private:
  /// What add_kernel_sources says. A call for the SoC wins over one for all.
  struct KernelSources {
    std::string place;
    std::string source;
    bool auto_sync = true;
    Words options;
    Words modes;
    std::string key_mode;
  };

  bool is_own(const PlacedCommand& command) const {
    return command.folder == folder_ || is_below(command.folder, folder_);
  }

  void doubt(const std::string& text) { add_once(doubts_, {Doubt::Topic::setting, text}); }

  bool is_for_this_soc(const CMakeWords& chips) const {
    return chips.empty() || !all_known(chips) || soc_.empty() ||
           std::any_of(chips.begin(), chips.end(),
                       [&](const CMakeWord& chip) { return context_.chips.same(chip.text, soc_); });
  }

  bool surely_applies(const PlacedCommand& command, const CMakeWords& chips) const {
    return command.blocks.empty() && all_known(chips) && (chips.empty() || !soc_.empty());
  }

  /// A call that names its operator, or ALL.
  void read_call(const PlacedCommand& command) {
    const auto section = [&](std::string_view keyword) { return kernel_section(command, keyword); };
    const bool names_source = command.name == "npu_op_kernel_sources";
    const std::optional<CMakeWord> name = named_operator(command);
    const CMakeWords chips = section("COMPUTE_UNIT");
    if (!name || !is_for_this_soc(chips)) return;
    const bool names_it = util::folded(name->text) == util::folded(op_type_);
    if (name->is_known && !names_it && !same_key(name->text, "ALL")) return;

    const bool is_certain = name->is_known && surely_applies(command, chips);
    Doubts& doubts = is_own(command) || names_it ? doubts_ : context_.notes;
    if (boost::ends_with(command.name, "_options")) {
      for (const std::string& option :
           plain_options(context_.tree, section("OPTIONS"), is_certain, command.place, doubts))
        add_option(option, command.place);
      return;
    }
    CMakeWords path = section("KERNEL_DIR");
    for (const CMakeWord& file : section("KERNEL_FILE")) path.push_back(file);
    if (names_source && is_certain && all_known(path)) {
      settings_.source =
          (command.folder / boost::join(texts_of(path), "/")).lexically_relative(folder_ / "op_kernel");
    } else {
      add_once(doubts, {Doubt::Topic::setting, command.place + ": " + command.name + " is not read"});
    }
  }

  void read_kernel_sources(const PlacedCommand& command) {
    const auto section = [&](std::string_view keyword) {
      return command.section(
          keyword, {"KERNEL_SRC", "COMPUTE_UNITS", "SIMPLIFIED_KEY", "AUTO_SYNC", "IMPL_MODE", "OPTIONS"});
    };
    const CMakeWords chips = section("COMPUTE_UNITS");
    if (!is_for_this_soc(chips)) return;
    if (!surely_applies(command, chips))
      return doubt(command.place + ": only CMake can decide whether this add_kernel_sources applies");
    const auto value = [&](const std::string& keyword) {
      const CMakeWords words = section(keyword);
      if (words.size() == 1 && words[0].is_known) return words[0].text;
      if (!words.empty())
        doubt(command.place + ": could not follow '" + keyword + " " + boost::join(texts_of(words), " ") +
              "'");
      return std::string();
    };
    if (!section("").empty())
      doubt(command.place + ": could not follow '" + boost::join(texts_of(section("")), " ") + "'");
    const std::string auto_sync = boost::to_lower_copy(value("AUTO_SYNC"));
    if (!auto_sync.empty() && auto_sync != "true" && auto_sync != "false")
      doubt(command.place +
            ": AUTO_SYNC is left on, as in the repository's build, where only 'false' turns it off");
    KernelSources& call = chips.empty() ? for_all_ : for_soc_;
    call = {command.place,
            value("KERNEL_SRC"),
            auto_sync != "false",
            plain_options(context_.tree, section("OPTIONS"), true, command.place, doubts_),
            util::split(value("IMPL_MODE"), ','),
            value("SIMPLIFIED_KEY")};
  }

  bool has_host_code_by_chip() const {
    const std::vector<fs::path> files = context_.tree.files_below(folder_ / "op_host");
    return std::any_of(files.begin(), files.end(),
                       [](const fs::path& file) { return is_arch_folder(file.parent_path().filename()); });
  }

  /// COMPUTE_UNIT and TILING_DIR pair up by position.
  void read_tiling_folder(const PlacedCommand& command) {
    const auto section = [&](std::string_view keyword) {
      return command.section(keyword, {"OPTYPE", "ACLNNTYPE", "DEPENDENCIES", "COMPUTE_UNIT", "TILING_DIR",
                                       "DIR", "DISABLE_IN_OPP", "HOSTCPU", "HOSTNAME", "MODE"});
    };
    const CMakeWords chips = section("COMPUTE_UNIT");
    const CMakeWords folders = section("TILING_DIR");
    if (!folders.empty() && !(all_known(chips) && all_known(folders)) && has_host_code_by_chip())
      doubt("check 'tiling_header': " + command.place + ": only CMake can decide on this TILING_DIR");
    if (chips.size() != folders.size() || !all_known(folders)) return;
    for (std::size_t i = 0; i != chips.size(); ++i) {
      if (context_.chips.same(chips[i].text, soc_)) settings_.tiling_folder = folders[i].text;
    }
  }

  /// Joins add_kernel_sources and the repository's settings, by the rules of the repository's scripts.
  void add_kernel_settings() {
    const RepositoryEntry entry = context_.repository.find(folder_, op_type_, soc_);
    for (const Doubt& each : entry.doubts) add_once(doubts_, each);
    const KernelSources& call = for_soc_.place.empty() ? for_all_ : for_soc_;
    const std::string& source = call.source.empty() ? for_all_.source : call.source;
    if (!source.empty()) settings_.source = source;

    const KernelSources& flags = call.auto_sync && call.options.empty() ? for_all_ : call;
    const bool entry_ends_sync = flags.auto_sync && entry.auto_sync == false;
    const bool entry_has_options = flags.options.empty() && !entry.options.empty();
    if (!flags.auto_sync || entry_ends_sync) add_once(settings_.options, std::string("--cce-auto-sync=off"));
    Words options = entry_has_options ? entry.options : flags.options;
    const std::string& origin = entry_has_options ? entry.origin : flags.place;
    if (!options.empty() && parse_gnu_options({options.begin(), options.end()}).back().lacks_value) {
      doubt(origin + ": '" + options.back() + "' is left out, since it lacks its value");
      options.pop_back();
    }
    for (const std::string& option : options) add_option(option, origin);
    if ((entry_ends_sync || entry_has_options) && context_.tree.is_experimental(folder_))
      doubt("check 'options': some are from " + entry.origin +
            ", which not every repository applies below experimental/");

    if (call.place.empty()) {
      check_modes(entry.modes, entry.modes_origin);
      check_key_mode_files();
    } else {
      check_modes(call.modes, call.place);
      check_key_mode(call.key_mode, call.place);
    }
  }

  void check_modes(const Words& modes, const std::string& origin) {
    const auto has = [&](const char* mode) { return std::count(modes.begin(), modes.end(), mode) != 0; };
    if (modes.empty() || modes == Words{"high_performance"} || modes == Words{"high_performance", "optional"})
      return;
    if (has("high_precision") && !has("high_performance"))
      settings_.options.emplace_back("-DHIGH_PRECISION=1");
    doubt(origin + " asks for the implementation modes " + boost::join(modes, ", ") +
          "; kiln's package has one binary, listed as high_performance");
  }

  void check_key_mode_files() {
    for (const fs::path& file : context_.tree.files_below(folder_ / "op_host/config")) {
      if (!boost::ends_with(file.native(), "_simplified_key.ini") ||
          !context_.chips.same(file.parent_path().filename(), soc_))
        continue;
      for (const std::string& key : {std::string("default"), file.parent_path().filename().string()})
        check_key_mode(ini_value(context_.tree.text(file), op_type_, key), context_.tree.shown(file));
    }
  }

  void check_key_mode(const std::string& mode, const std::string& origin) {
    if (!mode.empty() && mode != "0")
      doubt(origin + " asks for the simplified key mode " + mode + "; kiln's package has mode 0");
  }

  /// Some options are for the vendor's driver and not for the compiler.
  void add_option(const std::string& option, const std::string& origin) {
    const std::string value = option.substr(option.find('=') + 1);
    if (boost::starts_with(option, "--op_relocatable_kernel_binary=")) {
      settings_.relocatable = same_key(value, "true");
    } else if (boost::starts_with(option, "--tiling_key=")) {
      for (const std::string& key : util::split(value, ',')) add_once(settings_.tiling_keys, key);
    } else if (option == "--oom" || option == "--save-temp-files") {
      add_once(settings_.debug, std::string(option == "--oom" ? "oom" : "dump_cce"));
    } else if (boost::starts_with(option, "--op_") || boost::starts_with(option, "--kernel-template-input")) {
      doubt(origin + ": kiln.yaml has no key for '" + option + "'");
    } else if (joins_options(option)) {
      doubt(origin + ": '" + option + "' is left out, since it may be one option or several");
    } else if (!option.empty()) {
      settings_.options.push_back(option);
    }
  }

  Context& context_;
  const fs::path& folder_;
  const std::string& op_type_;
  const std::string& soc_;
  Doubts& doubts_;
  KernelSources for_all_;
  KernelSources for_soc_;
  BuildSettings settings_;
};

}  // namespace

BuildSettings read_build_settings(Context& context, const fs::path& operator_folder,
                                  const std::string& op_type, const std::string& soc, Doubts& doubts) {
  return BuildReader(context, operator_folder, op_type, soc, doubts).read();
}

}  // namespace kiln::cann
