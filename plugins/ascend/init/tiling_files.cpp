#include "ascend/init/tiling_files.h"

#include <algorithm>
#include <set>

#include "ascend/init/doubt.h"
#include "ascend/init/macros.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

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
    if (at->is("REGISTER_TILING_DATA_CLASS") && names_operator(spell(arguments[0]), op_type)) {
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

void keep_one_arch(std::vector<TilingFile>& files, const fs::path& folder,
                   const std::vector<std::string>& archs) {
  const auto arch_of = [&](const TilingFile& file) {
    const std::string first = *file.path.lexically_relative(folder / "op_host").begin();
    return is_arch_folder(first) ? first : "";
  };
  for (const std::string& arch : archs) {
    const auto registers_here = [&](const TilingFile& file) {
      return file.registers && arch_of(file) == arch;
    };
    if (arch.empty() || std::none_of(files.begin(), files.end(), registers_here)) continue;
    const auto is_foreign = [&](const TilingFile& file) {
      return !arch_of(file).empty() && arch_of(file) != arch;
    };
    files.erase(std::remove_if(files.begin(), files.end(), is_foreign), files.end());
    return;
  }
}

/// An operator may register a struct that it includes from another.
void add_included_files(SourceTree& tree, const std::string& op_type, std::vector<TilingFile>& files) {
  std::vector<fs::path> reached;
  for (const TilingFile& file : files) {
    if (file.registers) reached.push_back(file.path);
  }
  for (std::size_t next = 0; next != reached.size(); ++next) {
    for (const Token& token : tree.tokens(reached[next])) {
      const std::string header = quoted_include(token);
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

}  // namespace

std::vector<fs::path> find_tiling_files(SourceTree& tree, const fs::path& folder, const std::string& op_type,
                                        const std::vector<std::string>& archs) {
  // The host's own files come first, since the kernel may have another constant of the same name.
  std::vector<fs::path> paths = tree.files_below(folder / "op_host");
  for (const fs::path& path : tree.files_below(folder)) {
    if (!is_below(path, folder / "op_host")) paths.push_back(path);
  }
  std::vector<TilingFile> files;
  for (const fs::path& path : paths) {
    if (is_source_or_header(path)) files.push_back(summarize(path, tree.tokens(path), op_type));
  }
  keep_one_arch(files, folder, archs);
  add_included_files(tree, op_type, files);

  std::set<fs::path> seen;
  std::vector<fs::path> result;
  for (const TilingFile& file : files) {
    if (file.registers) add_with_needs(file, files, seen, result);
  }
  return result;
}

}  // namespace kiln::cann
