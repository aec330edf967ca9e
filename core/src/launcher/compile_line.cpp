#include "launcher/compile_line.h"

#include <algorithm>
#include <optional>

#include "gnu/compiler_line.h"
#include "gnu/flags.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

Path unplaced(std::string_view name) {
  return {Root::none, std::string(name)};
}

std::string with_extension(std::string_view file, std::string_view extension) {
  return std::string(file.substr(0, file.size() - extension_of(file).size())).append(extension);
}

/// The words as literals, with "-oFILE" and "-MFFILE" taken apart.
Args separated(const Args& words) {
  Args args;
  args.reserve(words.size() + 8);
  for (const gnu::Option& option : gnu::parse(words)) {
    if (option.has(gnu::kLacksValue)) throw NotUnderstood{words.back().text + " lacks its value"};
    const bool names_a_file = option.name == "-o" || option.name == "-MF" || option.has(gnu::kShapesDepfile);
    if (option.size == 2 || (names_a_file && !option.value.empty())) {
      append(args, {std::string(option.name), std::string(option.value)});
    } else {
      args.push_back(words[option.first]);
    }
  }
  return args;
}

class Parser {
 public:
  CompileLine parse(const Args& words) && {
    const Args typed = type_paths(separated(words), unplaced);
    line_.args = typed;
    for (const gnu::Option& option : gnu::parse(typed)) {
      Arg& last = line_.args[option.first + option.size - 1];
      if (last.kind == Arg::Kind::literal) read(option, last);
    }
    if (!compiles_ || line_.source.empty()) throw NotUnderstood{"it does not compile a source with -c"};
    name_outputs();
    check_words();
    line_.object = object_;
    return std::move(line_);
  }

 private:
  static void set_once(std::string& slot, std::string_view value, std::string_view what) {
    if (!slot.empty()) throw NotUnderstood{"it has more than one " + std::string(what)};
    slot = value;
  }

  void read(const gnu::Option& option, Arg& last) {
    const std::string_view name = option.name;
    if (option.has(gnu::kInput)) {
      read_source(last);
    } else if (name == "-c") {
      compiles_ = true;
    } else if (name == "-o") {
      set_once(object_, option.value, "output");
      last = Arg::output(unplaced(object_));
    } else if (name == "-x") {
      has_language_ = true;
      if (option.value != "c" && option.value != "c++") line_.foreign.languages.emplace_back(option.value);
    } else if (option.has(gnu::kWritesDepfile)) {
      read_depfile_option(option, last);
    } else if (option.has(gnu::kShapesDepfile)) {
      (name == "-MP" ? has_phony_targets_ : has_target_) = true;
    } else if (!option.has(gnu::kKnownToLauncher)) {
      line_.foreign.flags.push_back(option.size == 1 ? last.text : std::string(name) + " " + last.text);
    }
  }

  void read_depfile_option(const gnu::Option& option, Arg& last) {
    const std::string word = last.text;
    if (option.name == "-MF") {
      set_once(depfile_, word, "depfile");
      last = Arg::text_output(unplaced(depfile_));
    } else if (word == "-MD" || word == "-MMD") {
      set_once(depfile_flag_, word, "depfile");
    } else if (matches("-Wp,-M*D,*", word) && std::count(word.begin(), word.end(), ',') == 2) {
      set_once(depfile_flag_, word.substr(0, word.rfind(',') + 1), "depfile");
      set_once(depfile_, word.substr(depfile_flag_.size()), "depfile");
      last = Arg(Arg::Kind::text_output, unplaced(depfile_), depfile_flag_);
    } else {
      throw NotUnderstood{word + " asks for a depfile in a way that kiln does not follow"};
    }
  }

  void read_source(Arg& arg) {
    set_once(line_.source, arg.text, "input");
    arg = Arg::source(unplaced(line_.source));
    if (has_language_ || gnu::is_source_file(line_.source)) return;
    line_.foreign.extensions.emplace_back(extension_of(line_.source));
  }

  /// The compiler would derive what is left unsaid from the object's temporary name.
  void name_outputs() {
    if (object_.empty()) {
      object_ = with_extension(name_of(line_.source), ".o");
      append(line_.args, {"-o", Arg::output(unplaced(object_))});
    }
    if (depfile_flag_.empty()) {
      if (has_target_ || has_phony_targets_ || !depfile_.empty())
        throw NotUnderstood{"it has depfile options but neither -MD nor -MMD"};
      return;
    }
    if (depfile_flag_ != "-MD") line_.dependencies = Dependencies::preprocessor;
    if (starts_with(depfile_flag_, "-Wp,")) {
      // GCC and Clang differ on the target here, so the temporary name is replaced afterwards.
      if (needs_make_quoting(object_)) throw NotUnderstood{"the depfile's target would need quoting"};
      return;
    }
    if (depfile_.empty())
      append(line_.args, {"-MF", Arg::text_output(unplaced(with_extension(object_, ".d")))});
    if (!has_target_) append(line_.args, {"-MQ", object_});
  }

  void check_words() const {
    if (const auto flag = find_untracked_flag(line_.args))
      throw NotUnderstood{*flag + " has an input or an output that kiln cannot track"};
    for (const Arg& arg : line_.args) {
      if (matches("-f*-prefix-map=*", arg.text) && !parse_prefix_map(arg.text))
        throw NotUnderstood{"compilers differ on how to read " + arg.text};
      if (arg.kind == Arg::Kind::literal) continue;
      // A stream, a response file, or a folder in the sysroot.
      const std::string& name = arg.path.name;
      if (name.empty() || name.find_first_of("-@=$") == 0 || is_special_path(name))
        throw NotUnderstood{"'" + name + "' is not a plain path"};
    }
  }

  CompileLine line_;
  std::string object_;
  std::string depfile_;
  std::string depfile_flag_;
  bool compiles_ = false;
  bool has_language_ = false;
  bool has_target_ = false;
  bool has_phony_targets_ = false;
};

}  // namespace

CompileLine parse_compile_line(const Args& words) {
  return Parser().parse(words);
}

bool generates_code(const Args& words) {
  bool has_source = false;
  for (const gnu::Option& option : gnu::parse(words)) {
    const std::string_view name = option.name;
    if (name == "-E" || name == "-M" || name == "-MM") return false;
    has_source = has_source || name == "-c" || name == "-S" || name == "-x" ||
                 option.has(gnu::kReadsOptions) ||
                 (option.has(gnu::kInput) && gnu::is_source_file(option.value));
  }
  return has_source;
}

std::string main_file_of(const Args& words) {
  std::string_view file;
  for (const gnu::Option& option : gnu::parse(words)) {
    if (option.name == "-o" || (file.empty() && option.has(gnu::kInput))) file = option.value;
  }
  return std::string(file);
}

std::optional<std::string> find_overwritten_input(const Args& words) {
  const std::vector<gnu::Option> options = gnu::parse(words);
  for (const gnu::Option& output : options) {
    if (!output.has(gnu::kNamesOutput | gnu::kWritesDepfile)) continue;
    const std::string file(output.has(gnu::kForwarded) ? output.value.substr(output.value.rfind(',') + 1)
                                                       : output.value);
    if (!is_file(file)) continue;
    for (const gnu::Option& input : options) {
      // A partial link may well add to one of its own objects.
      const bool is_read = input.has(gnu::kInput | gnu::kIncludedFile) && !gnu::is_linker_file(input.value);
      if (is_read && is_same_file(file, std::string(input.value))) return std::string(input.value);
    }
  }
  return std::nullopt;
}

bool is_special_path(std::string_view path) {
  return starts_with(path, "/proc/") || (starts_with(path, "/dev/") && !starts_with(path, "/dev/shm/"));
}

bool needs_make_quoting(std::string_view path) {
  return path.find_first_of(" \t\n#$:\\\"") != std::string_view::npos;
}

}  // namespace kiln
