#include "ascend/init/kernel_sources.h"

#include <algorithm>

#include "util/text.h"

namespace kiln::cann {
namespace {

std::vector<std::string> entries_in(const Tokens& source) {
  std::vector<std::string> entries;
  bool is_global = false;
  for (const Token* at = source.begin(); at != source.end(); ++at) {
    if (at->is_any({"__global__", ";", "{"})) is_global = at->is("__global__");
    if (!is_global || !at->is_identifier() || !at[1].is("(") || boost::starts_with(at->text, "__")) continue;
    const Token* close = closing_bracket(at + 1, source.end());
    if (close != source.end() && !close[1].is(";")) add_once(entries, std::string(at->text));
    is_global = false;
  }
  return entries;
}

bool is_unit_test(const Tokens& source) {
  return std::any_of(source.begin(), source.end(), [](const Token& token) {
    return token.kind == Token::Kind::directive && boost::contains(token.text, "gtest/gtest.h");
  });
}

template <typename Test>
std::vector<fs::path> those_that(const std::vector<fs::path>& files, Test test) {
  std::vector<fs::path> kept;
  std::copy_if(files.begin(), files.end(), std::back_inserter(kept), test);
  return kept;
}

}  // namespace

std::vector<fs::path> kernel_sources(SourceTree& tree, const fs::path& operator_folder) {
  const fs::path folder = operator_folder / "op_kernel";
  std::vector<fs::path> sources = those_that(tree.files_below(folder), [&](const fs::path& file) {
    return is_source(file) && !boost::contains(file.native().substr(folder.native().size()), "/op_kernel/") &&
           !is_unit_test(tree.tokens(file));
  });
  std::stable_partition(sources.begin(), sources.end(),
                        [&](const fs::path& file) { return file.parent_path() == folder; });
  return sources;
}

std::vector<std::string> written_entries(SourceTree& tree, const fs::path& source) {
  return entries_in(tree.tokens(source));
}

std::vector<std::string> expanded_entries(SourceTree& tree, const fs::path& source,
                                          const std::vector<std::string>& options) {
  try {
    return entries_in(Tokens(tree.expanded(source, options), ""));
  } catch (const Error&) {
    return written_entries(tree, source);
  }
}

fs::path find_source(SourceTree& tree, const fs::path& operator_folder, const SourceQuery& query,
                     Doubts& doubts) {
  const fs::path folder = operator_folder / "op_kernel";
  if (!query.path.empty()) {
    const fs::path file =
        (folder / (is_source(query.path) ? query.path : query.path + ".cpp")).lexically_normal();
    return fs::is_regular_file(file) ? file : fs::path();
  }
  const std::vector<fs::path> sources =
      those_that(kernel_sources(tree, operator_folder), [&](const fs::path& file) {
        const std::string place = file.parent_path().filename();
        return place == query.arch ||
               std::count(query.other_archs.begin(), query.other_archs.end(), place) == 0;
      });
  const std::vector<fs::path> named = those_that(sources, [&](const fs::path& file) {
    return query.op_file.empty() ? util::folded(file.stem()) == util::folded(query.op_type)
                                 : file.stem() == query.op_file;
  });
  for (const fs::path& place : {folder, folder / query.arch}) {
    const auto is_there = [&](const fs::path& file) { return file.parent_path() == place; };
    if (const auto found = std::find_if(named.begin(), named.end(), is_there); found != named.end())
      return *found;
  }
  if (named.size() == 1) {
    add_once(doubts, {Doubt::Topic::source, "check 'source': " + tree.shown(named[0]) +
                                                " is in a folder that may be another chip's"});
    return named[0];
  }
  if (!named.empty() || !query.op_file.empty()) return {};
  const std::vector<fs::path> with_entries =
      those_that(sources, [&](const fs::path& file) { return !expanded_entries(tree, file, {}).empty(); });
  if (with_entries.size() != 1) return {};
  add_once(doubts,
           {Doubt::Topic::source,
            "check 'source': no file is named after the operator, so the only one with an entry was taken"});
  return with_entries[0];
}

}  // namespace kiln::cann
