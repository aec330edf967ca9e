#include "ascend/init/tiling_files.h"

#include <algorithm>
#include <set>

#include "ascend/init/doubt.h"
#include "ascend/init/macros.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

constexpr std::string_view kRegister = "REGISTER_TILING_DATA_CLASS";

struct TilingFile {
  fs::path path;
  bool registers = false;
  std::set<std::string> declared;
  std::set<std::string> used;
};

/// Whether `name` is the operator's, or the operator's followed by a tiling key.
bool names_operator(std::string_view name, const std::string& op_type) {
  return name == op_type ||
         (boost::starts_with(name, op_type + "_") &&
          name.find_first_not_of("0123456789", op_type.size() + 1) == std::string_view::npos);
}

TilingFile summarize(const fs::path& path, const Tokens& source, const std::string& op_type) {
  TilingFile file{path};
  const auto use = [&](TokenRange names) {
    for (const Token& name : names) {
      if (name.is_identifier()) file.used.emplace(name.text);
    }
  };
  for (const Token* at = source.begin(); at != source.end(); ++at) {
    if (at->kind == Token::Kind::directive) {
      const Tokens line(at->text.substr(1), "");
      if (line.begin()->is("define")) file.declared.emplace(line.begin()[1].text);
    }
    if (at->is_identifier() && at[1].is_identifier() && at[2].is("=")) file.declared.emplace(at[1].text);
    if (at->text.find("TILING_DATA_") == std::string_view::npos || !at[1].is("(")) continue;
    std::vector<TokenRange> arguments = split({at + 2, closing_bracket(at + 1, source.end())});
    arguments.resize(2);
    if (at->is("BEGIN_TILING_DATA_DEF")) file.declared.insert(spell(arguments[0]));
    if (at->is("TILING_DATA_FIELD_DEF_STRUCT")) use(arguments[0]);
    if (at->is("TILING_DATA_FIELD_DEF_ARR")) use(arguments[1]);
    if (at->is(kRegister) && names_operator(spell(arguments[0]), op_type)) {
      file.registers = true;
      use(arguments[1]);
    }
  }
  return file;
}

void add_with_needs(const TilingFile& file, const std::vector<TilingFile>& all, std::set<fs::path>& seen,
                    std::vector<fs::path>& result) {
  if (!seen.insert(file.path).second) return;
  for (const std::string& name : file.used) {
    const auto declares = [&](const TilingFile& other) { return other.declared.count(name) != 0; };
    if (declares(file)) continue;
    const auto source = std::find_if(all.begin(), all.end(), declares);
    if (source != all.end()) add_with_needs(*source, all, seen, result);
  }
  result.push_back(file.path);
}

bool is_another_chips(const fs::path& file, const fs::path& folder, const std::string& chip_folder) {
  const std::string first = *file.lexically_relative(folder / "op_host").begin();
  return !chip_folder.empty() && is_arch_folder(first) && first != chip_folder;
}

/// The code in `own_code` may include a struct from another operator's folder, or from another chip's.
void add_included_files(SourceTree& tree, const std::string& op_type, const fs::path& own_code,
                        std::vector<TilingFile>& files) {
  std::vector<fs::path> reached;
  for (const TilingFile& file : files) {
    if (file.registers || is_below(file.path, own_code)) reached.push_back(file.path);
  }
  for (std::size_t next = 0; next != reached.size(); ++next) {
    for (const Token& token : tree.tokens(reached[next])) {
      const std::string header = included_name(token);
      if (const fs::path path = header.empty() ? "" : tree.included_file(header, reached[next]);
          !path.empty())
        add_once(reached, path);
    }
  }
  for (const fs::path& path : reached) {
    const auto is_it = [&](const TilingFile& file) { return file.path == path; };
    if (std::none_of(files.begin(), files.end(), is_it))
      files.push_back(summarize(path, tree.tokens(path), op_type));
  }
}

bool defines_operator(SourceTree& tree, const fs::path& folder, const std::string& op_type) {
  for (const fs::path& file : tree.files_below(folder / "op_host")) {
    if (!is_source_or_header(file) || !boost::contains(tree.text(file), "OpDef")) continue;
    for (const Token& token : tree.tokens(file)) {
      if (token.is("class") && (&token)[1].is(op_type)) return true;
    }
  }
  return false;
}

}  // namespace

const std::vector<TilingRegistrations::Registration>& TilingRegistrations::all() {
  if (all_) return *all_;
  all_.emplace();
  for (const fs::path& file : tree_.files_below(tree_.top())) {
    const std::size_t op_host = file.native().rfind("/op_host/");
    if (op_host == std::string::npos || !is_source_or_header(file)) continue;
    try {
      if (!boost::contains(tree_.text(file), kRegister)) continue;
    } catch (const Error&) {
      continue;  // Its own operator reports that.
    }
    for (const Token& token : tree_.tokens(file)) {
      if (token.is(kRegister) && (&token)[1].is("("))
        all_->push_back({std::string((&token)[2].text), file.native().substr(0, op_host)});
    }
  }
  return *all_;
}

std::vector<fs::path> TilingRegistrations::other_folders(const fs::path& folder, const std::string& op_type) {
  std::vector<fs::path> folders;
  for (const auto& [name, other] : all()) {
    if (names_operator(name, op_type) && other != folder &&
        tree_.is_experimental(other) == tree_.is_experimental(folder))
      add_once(folders, other);
  }
  const auto has_a_namesake = [&](const fs::path& other) { return defines_operator(tree_, other, op_type); };
  folders.erase(std::remove_if(folders.begin(), folders.end(), has_a_namesake), folders.end());
  return folders;
}

std::vector<fs::path> find_tiling_files(SourceTree& tree, const fs::path& folder, const std::string& op_type,
                                        const std::string& chip_folder) {
  // The host's own files come first, since the kernel may have another constant of the same name.
  std::vector<fs::path> paths = tree.files_below(folder / "op_host");
  for (const fs::path& path : tree.files_below(folder)) {
    if (!is_below(path, folder / "op_host")) paths.push_back(path);
  }
  std::vector<TilingFile> files;
  for (const fs::path& path : paths) {
    if (is_source_or_header(path) && !is_another_chips(path, folder, chip_folder))
      files.push_back(summarize(path, tree.tokens(path), op_type));
  }
  add_included_files(tree, op_type, folder / "op_host" / chip_folder, files);

  std::set<fs::path> seen;
  std::vector<fs::path> result;
  for (const TilingFile& file : files) {
    if (file.registers) add_with_needs(file, files, seen, result);
  }
  return result;
}

}  // namespace kiln::cann
