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

/// The first folder wins, so its files come last.
std::vector<Value> load_dialects(const Environment& environment) {
  std::vector<Value> documents;
  const std::vector<std::string> folders = search_path(environment, "KILN_PROFILE_PATH", "share/kiln");
  for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
    for (const std::string& file : files_in(join_path(*folder, "launcher"), "*.y*ml")) {
      const Value& document = documents.emplace_back(load_yaml(file));
      check_format(document, kFormat);
      document.expect_keys({"format", "compilers", "toolchain", "languages", "extensions", "environment",
                            "flags", "side_outputs", "socs"});
    }
  }
  return documents;
}

/// Takes the words that `patterns` match out of `words`. False if there is none.
bool cross_off(std::vector<std::string>& words, const Value& patterns) {
  const std::size_t before = words.size();
  const auto is_listed = [&](const std::string& word) { return lists(patterns, word); };
  words.erase(std::remove_if(words.begin(), words.end(), is_listed), words.end());
  return words.size() != before;
}

void adopt(Dialect& dialect, const Value& document, const ForeignWords& foreign, const Args& args) {
  if (document["toolchain"]) dialect.toolchain = document["toolchain"].text();
  for (const Value& name : document["environment"].items()) dialect.environment.push_back(name.text());
  if (document["side_outputs"]) {
    for (const Flag& flag : flags_of(args, {})) {
      if (lists(document["side_outputs"], flag.text)) dialect.doubt = flag.text + " writes more files";
    }
  }
  for (const std::string& flag : foreign.flags) {
    for (const Value& soc : document["socs"].fields()) {
      if (lists(soc, flag)) dialect.soc = soc.key();
    }
  }
}

}  // namespace

Dialect dialect_of(const ForeignWords& foreign, const Args& args, const Environment& environment) {
  Dialect dialect;
  if (foreign.empty()) return dialect;
  ForeignWords rest = foreign;
  for (const Value& document : load_dialects(environment)) {
    const bool has_flag = cross_off(rest.flags, document["flags"]);
    const bool has_language = cross_off(rest.languages, document["languages"]);
    if (cross_off(rest.extensions, document["extensions"]) || has_flag || has_language)
      adopt(dialect, document, foreign, args);
  }
  if (!rest.extensions.empty()) dialect.doubt = "its source is in no known language";
  if (!rest.languages.empty()) dialect.doubt = "the language " + rest.languages[0] + " is not known";
  if (!rest.flags.empty()) dialect.doubt = "the flag " + rest.flags[0] + " is not known";
  return dialect;
}

bool is_compiler_of_a_dialect(std::string_view name, const Environment& environment) {
  const std::vector<Value> documents = load_dialects(environment);
  return std::any_of(documents.begin(), documents.end(),
                     [&](const Value& document) { return lists(document["compilers"], name); });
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
