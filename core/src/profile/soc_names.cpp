#include "profile/soc_names.h"

#include <algorithm>

#include "support/filesystem.h"
#include "support/text.h"

namespace kiln {
namespace {

std::string squeezed(std::string_view name) {
  return join(split(lower(name), " \t_-"), "");
}

/// Compares spellings, leaving out letter case, separators and optional prefixes.
class Spelling {
 public:
  Spelling(const std::string& text, const Value& naming) {
    for (const Value& prefix : naming["optional_prefixes"].items())
      prefixes_.push_back(squeezed(prefix.text()));
    text_ = bare(text);
  }

  std::string bare(std::string_view name) const {
    std::string text = squeezed(name);
    for (const std::string& prefix : prefixes_) {
      if (starts_with(text, prefix)) return text.substr(prefix.size());
    }
    return text;
  }

  const std::string& text() const { return text_; }
  bool is(std::string_view name) const { return bare(name) == text_; }
  bool fits(std::string_view pattern) const { return matches(bare(pattern), text_); }

 private:
  std::vector<std::string> prefixes_;
  std::string text_;
};

template <typename Test>
std::vector<SocMatch> find_all(const std::vector<Soc>& socs, std::initializer_list<std::string_view> keys,
                               Test test) {
  std::vector<SocMatch> found;
  for (const Soc& soc : socs) {
    for (const std::string_view key : keys) {
      const std::vector<std::string> names = soc.own_list(key);
      const auto name = std::find_if(names.begin(), names.end(), test);
      if (name == names.end()) continue;
      found.push_back({soc, key == "parts" && !contains(*name, "*") ? *name : ""});
      break;
    }
  }
  return found;
}

[[noreturn]] void fail_unknown(const Value& value, const Spelling& spelling, const std::vector<Soc>& socs,
                               const std::vector<std::string>& folders) {
  // The names that share the longest start with it are its likely siblings.
  constexpr std::size_t kLeastShared = 3;
  constexpr std::size_t kMostShown = 8;
  std::vector<std::string> near;
  std::vector<std::string> families;
  std::size_t longest = kLeastShared;
  for (const Soc& soc : socs) {
    families.push_back(soc.name);
    std::vector<std::string> names = soc.own_list("parts");
    names.insert(names.begin(), soc.name);
    for (const std::string& name : names) {
      const std::string bare = spelling.bare(name);
      const auto shared = static_cast<std::size_t>(
          std::mismatch(bare.begin(), bare.end(), spelling.text().begin(), spelling.text().end()).first -
          bare.begin());
      if (shared > longest) near.clear();
      longest = std::max(longest, shared);
      if (shared == longest && near.size() < kMostShown) near.push_back(name);
    }
  }
  const std::string hint = near.empty() ? suggest(value.text(), {families.begin(), families.end()})
                                        : "; did you mean " + join(near, ", ") + "?";
  std::string missing;
  for (const std::string& fault : faults_of_profile_path(folders)) missing += "\nnote: " + fault;
  value.fail("unknown SoC '" + value.text() + "'" + hint + missing +
             "\nnote: 'kiln socs' lists them all; a short profile on KILN_PROFILE_PATH adds a new one");
}

}  // namespace

std::vector<std::string> faults_of_profile_path(const std::vector<std::string>& folders) {
  std::vector<std::string> faults;
  for (std::size_t i = 0; i + 1 < folders.size(); ++i) {
    if (is_folder(folders[i])) continue;
    faults.push_back("KILN_PROFILE_PATH names " + folders[i] +
                     (exists(folders[i]) ? ", which is a file; name its folder" : ", which does not exist"));
  }
  return faults;
}

SocMatch resolve_soc(SocCatalog& catalog, const Value& value, NameSource source) {
  if (source == NameSource::person) {
    if (std::optional<Soc> soc = catalog.find_quickly(value.text())) return {std::move(*soc), ""};
  }
  const Spelling spelling(value.text(), catalog.naming());
  const std::vector<Soc> socs = catalog.all();
  const auto is = [&](const std::string& name) { return spelling.is(name); };
  const auto fits = [&](const std::string& pattern) { return spelling.fits(pattern); };

  std::vector<SocMatch> found;
  if (source == NameSource::device) found = find_all(socs, {"device_names"}, fits);
  if (found.empty()) found = find_all(socs, {"name"}, is);
  if (found.empty()) found = find_all(socs, {"parts", "aliases"}, is);
  for (const Value& refusal : catalog.naming()["refused"].items()) {
    const std::vector<std::string> spellings = refusal.at("spellings").texts();
    if (!found.empty() || std::none_of(spellings.begin(), spellings.end(), fits)) continue;
    value.fail("cannot use the SoC '" + value.text() + "': " + refusal.at("reason").text() +
               "; choose from " + join(refusal["candidates"].texts(), ", "));
  }
  if (found.empty()) found = find_all(socs, {"parts", "aliases"}, fits);
  if (found.empty()) fail_unknown(value, spelling, socs, catalog.folders());
  if (found.size() == 1) return std::move(found[0]);

  std::vector<std::string> candidates(found.size());
  std::transform(found.begin(), found.end(), candidates.begin(),
                 [](const SocMatch& match) { return match.soc.name; });
  value.fail("the SoC '" + value.text() + "' is ambiguous; choose from " + join(candidates, ", "));
}

std::string list_socs(SocCatalog& catalog) {
  std::vector<std::string> names;
  for (const Soc& soc : catalog.all()) names.push_back(soc.name);
  return join(names, ", ");
}

}  // namespace kiln
