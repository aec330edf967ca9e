#include "launcher/dialect.h"

#include <algorithm>

#include "profile/soc_names.h"
#include "profile/toolchain_profile.h"
#include "support/file.h"
#include "support/install.h"
#include "support/text.h"
#include "support/yaml.h"

namespace kiln {
namespace {

constexpr std::uint64_t kFormat = 1;

bool lists(const Value& patterns, std::string_view word) {
  const Value::Range items = patterns.items();
  return std::any_of(items.begin(), items.end(),
                     [&](const Value& item) { return matches(item.text(), word); });
}

Value load_dialect(const std::string& file) {
  Value document = load_yaml(file);
  check_format(document, kFormat);
  document.expect_keys({"format", "toolchain", "languages", "extensions", "environment", "flags", "socs"});
  return document;
}

/// Takes the words that `patterns` match out of `words`. False if there is none.
bool cross_off(std::vector<std::string>& words, const Value& patterns) {
  const std::size_t before = words.size();
  const auto is_listed = [&](const std::string& word) { return lists(patterns, word); };
  words.erase(std::remove_if(words.begin(), words.end(), is_listed), words.end());
  return words.size() != before;
}

void adopt(Dialect& dialect, const Value& document, const CompileLine& line) {
  if (document["toolchain"]) dialect.toolchain = document["toolchain"].text();
  for (const Value& name : document["environment"].items()) dialect.environment.push_back(name.text());
  for (const std::string& flag : line.other_flags) {
    for (const Value& soc : document["socs"].fields()) {
      if (lists(soc, flag)) dialect.soc = soc.key();
    }
  }
}

}  // namespace

Dialect dialect_of(const CompileLine& line, const Environment& environment) {
  Dialect dialect;
  if (!line.needs_dialect()) return dialect;
  std::vector<std::string> flags = line.other_flags;
  std::vector<std::string> languages = line.other_languages;
  std::vector<std::string> extensions;
  if (!line.other_extension.empty()) extensions.push_back(line.other_extension);

  const std::vector<std::string> folders = search_path(environment, "KILN_PROFILE_PATH", "share/kiln");
  // The first folder wins, so it is applied last.
  for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
    for (const std::string& file : files_in(join_path(*folder, "launcher"), "*.y*ml")) {
      const Value document = load_dialect(file);
      const bool has_flag = cross_off(flags, document["flags"]);
      const bool has_language = cross_off(languages, document["languages"]);
      if (cross_off(extensions, document["extensions"]) || has_flag || has_language)
        adopt(dialect, document, line);
    }
  }
  if (!flags.empty()) throw NotUnderstood{"the flag " + flags[0] + " is not known to be safe"};
  if (!languages.empty()) throw NotUnderstood{"the language " + languages[0] + " is not known"};
  if (!extensions.empty()) throw NotUnderstood{line.source + " is in no known language"};
  return dialect;
}

RetryPolicy known_cures(const Dialect& dialect, const Roots& roots, const Environment& environment) {
  SocCatalog catalog(environment);
  const Value no_settings = Value::empty(Value::Type::map);
  const Soc soc = dialect.soc.empty() ? Soc{"", {&no_settings}}
                                      : resolve_soc(catalog, dialect.soc, NameSource::person).soc;
  Unit unit;
  unit.absolute = [&](const Path& path) { return roots.absolute(path); };
  RetryPolicy policy =
      ToolchainProfile(catalog, soc, dialect.toolchain).retry_policy(unit, RetryPolicy::Mode::by_rule);
  policy.fallbacks.clear();
  for (RetryRule& rule : policy.rules) {
    if (rule.kind != ErrorKind::backend || rule.patterns.empty()) rule.edits.clear();
  }
  return policy;
}

}  // namespace kiln
