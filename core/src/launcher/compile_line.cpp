#include "launcher/compile_line.h"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "gnu/compiler_line.h"
#include "gnu/flags.h"
#include "gnu/known_flags.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

Path unplaced(std::string_view name) {
  return {Root::none, std::string(name)};
}

std::string extension_of(std::string_view file) {
  return std::filesystem::path(name_of(file)).extension();
}

std::string with_extension(std::string_view file, std::string_view extension) {
  return std::string(file.substr(0, file.size() - extension_of(file).size())).append(extension);
}

/// The words as literals, with "-oFILE" and the like taken apart.
Args separated(const std::vector<std::string>& words) {
  Args args;
  args.reserve(words.size() + 8);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::size_t flag_size = starts_with(word, "-M") ? 3 : 2;
    const std::string flag = word.substr(0, flag_size);
    if (takes_value(word)) {
      if (++i == words.size()) throw NotUnderstood{word + " lacks its value"};
      append(args, {word, words[i]});
    } else if (flag == "-o" || flag == "-x" || flag == "-MF" || flag == "-MT" || flag == "-MQ") {
      if (starts_with(word, "-obj")) throw NotUnderstood{word + " may not name the output"};
      append(args, {flag, word.substr(flag_size)});
    } else {
      args.emplace_back(word);
    }
  }
  return args;
}

class Parser {
 public:
  CompileLine parse(const std::vector<std::string>& words) && {
    line_.args = type_paths(separated(words), unplaced);
    for (std::size_t i = 0; i < line_.args.size(); ++i) {
      Arg& arg = line_.args[i];
      if (arg.kind != Arg::Kind::literal) continue;
      if (takes_value(arg.text)) {
        read_pair(arg.text, line_.args[++i]);
      } else {
        read_word(arg);
      }
    }
    if (!compiles_ || line_.source.empty()) throw NotUnderstood{"it does not compile a source with -c"};
    name_outputs();
    check_words();
    return std::move(line_);
  }

 private:
  static void set_once(std::string& slot, std::string_view value, std::string_view what) {
    if (!slot.empty()) throw NotUnderstood{"it has more than one " + std::string(what)};
    slot = value;
  }

  void read_flag(std::string flag) {
    if (!is_known_flag(flag)) line_.other_flags.push_back(std::move(flag));
  }

  void read_pair(const std::string& flag, Arg& value) {
    if (flag == "-o") {
      set_once(object_, value.text, "output");
      value = Arg::output(unplaced(object_));
    } else if (flag == "-MF") {
      set_once(depfile_, value.text, "depfile");
      value = Arg::text_output(unplaced(depfile_));
    } else if (flag == "-MT" || flag == "-MQ") {
      has_target_ = true;
    } else if (flag == "-x") {
      has_language_ = true;
      if (!is_known_language(value.text)) line_.other_languages.push_back(value.text);
    } else if (value.kind == Arg::Kind::literal) {
      read_flag(flag + " " + value.text);
    }
  }

  void read_word(Arg& arg) {
    const std::string word = arg.text;
    if (word == "-c") {
      compiles_ = true;
    } else if (word == "-MD" || word == "-MMD") {
      set_once(depfile_flag_, word, "depfile");
    } else if (matches("-Wp,-MD,*", word) || matches("-Wp,-MMD,*", word)) {
      set_once(depfile_flag_, word.substr(0, word.rfind(',') + 1), "depfile");
      set_once(depfile_, word.substr(depfile_flag_.size()), "depfile");
      if (std::count(word.begin(), word.end(), ',') > 2) throw NotUnderstood{word + " holds several flags"};
      arg = Arg(Arg::Kind::text_output, unplaced(depfile_), depfile_flag_);
    } else if (word == "-MP") {
      has_phony_targets_ = true;
    } else if (starts_with(word, "-")) {
      read_flag(word);
    } else {
      read_source(arg);
    }
  }

  void read_source(Arg& arg) {
    set_once(line_.source, arg.text, "input");
    arg = Arg::source(unplaced(line_.source));
    const std::string extension = extension_of(line_.source);
    if (has_language_ || is_known_extension(extension)) return;
    if (extension.empty()) throw NotUnderstood{line_.source + " is in no known language"};
    line_.other_extension = extension;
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
      if (arg.kind == Arg::Kind::literal) continue;
      // A stream, a response file, or a folder in the sysroot.
      const std::string& name = arg.path.name;
      if (name.empty() || name.find_first_of("-@=$") == 0 || starts_with(name, "/proc/") ||
          (starts_with(name, "/dev/") && !starts_with(name, "/dev/shm/"))) {
        throw NotUnderstood{"'" + name + "' is not a plain path"};
      }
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

CompileLine parse_compile_line(const std::vector<std::string>& words) {
  return Parser().parse(words);
}

bool generates_code(const std::vector<std::string>& words) {
  bool has_source = false;
  for (const std::string& word : words) {
    if (word == "-E" || word == "-M" || word == "-MM") return false;
    has_source = has_source || word == "-c" || word == "-S" || starts_with(word, "-x") ||
                 starts_with(word, "@") || is_known_extension(extension_of(word));
  }
  return has_source;
}

bool needs_make_quoting(std::string_view path) {
  return path.find_first_of(" \t\n#$:\\\"") != std::string_view::npos;
}

}  // namespace kiln
