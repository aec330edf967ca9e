#include "ascend/init/tiling_files.h"

#include <algorithm>
#include <set>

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

}  // namespace

std::vector<fs::path> find_tiling_files(SourceTree& tree, const fs::path& folder,
                                        const std::string& op_type) {
  // The host's own files come first, since the kernel may have another constant of the same name.
  std::vector<fs::path> paths = tree.files_below(folder / "op_host");
  for (const fs::path& path : tree.files_below(folder)) {
    if (*path.lexically_relative(folder).begin() != "op_host") paths.push_back(path);
  }
  std::vector<TilingFile> files;
  files.reserve(paths.size());
  for (const fs::path& path : paths) files.push_back(summarize(path, tree.tokens(path), op_type));

  std::set<fs::path> seen;
  std::vector<fs::path> result;
  for (const TilingFile& file : files) {
    if (file.registers) add_with_needs(file, files, seen, result);
  }
  return result;
}

}  // namespace kiln::cann
