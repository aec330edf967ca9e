#include "profile/soc_catalog.h"

#include <algorithm>
#include <map>
#include <set>

#include "profile/toolchain_profile.h"
#include "sdk/made_once.h"
#include "support/file.h"
#include "support/install.h"
#include "support/text.h"
#include "support/yaml.h"

namespace kiln {
namespace {

constexpr std::uint64_t kFormat = 1;
constexpr std::size_t kLongestChain = 64;
constexpr const char* kNames = "names.yaml";

const std::string& name_in(const Value& document) {
  return document.at("name").text();
}

Value checked_document(Value document, std::vector<std::string_view> keys) {
  check_format(document, kFormat);
  keys.emplace_back("format");
  document.expect_keys(keys);
  return document;
}

std::vector<std::string_view> with_settings(std::vector<std::string_view> keys) {
  keys.insert(keys.end(), kSettingKeys.begin(), kSettingKeys.end());
  return keys;
}

void check_chain(const Value& extends, std::vector<std::string>& descendants, const std::string& name) {
  descendants.push_back(name);
  const auto is_base = [&](const std::string& other) { return same_key(other, extends.text()); };
  if (std::any_of(descendants.begin(), descendants.end(), is_base)) {
    extends.fail("'extends' forms a cycle: " + join(descendants, " -> ") + " -> " + extends.text());
  }
  if (descendants.size() > kLongestChain)
    extends.fail("'extends' is past the limit of " + std::to_string(kLongestChain) + " levels");
}

}  // namespace

const Value& last_setting(const std::vector<const Value*>& layers, std::string_view key) {
  static MadeOnce<Value> absent;
  const auto last = std::find_if(layers.rbegin(), layers.rend(),
                                 [&](const Value* layer) { return static_cast<bool>((*layer)[key]); });
  return last == layers.rend() ? absent.get() : (**last)[key];
}

const Value& Soc::own(std::string_view key) const {
  std::size_t index = layers.size() - 1;
  while (index > first_own && !(*layers[index])[key]) --index;
  return (*layers[index])[key];
}

const Value& Soc::inherited(std::string_view key) const {
  return Soc{name, layers, 0}.own(key);
}

std::vector<std::string> Soc::own_list(std::string_view key) const {
  std::vector<std::string> texts;
  for (std::size_t index = first_own; index < layers.size(); ++index) {
    for (const Value& item : (*layers[index])[key].items()) texts.push_back(item.text());
  }
  return texts;
}

SocCatalog::SocCatalog(const Environment& environment)
    : folders_(search_path(environment, "KILN_PROFILE_PATH", "share/kiln")) {}

const Value& SocCatalog::profile_at(const std::string& file) {
  return documents_.get(file, [&] {
    Value document = parsed_.load(file);
    if (const Value& steps = document["steps"]) {
      throw Error(ErrorKind::configuration, steps.key_location(),
                  "'steps' belongs to a toolchain, and this file is read as a SoC's profile; put them in "
                  "toolchains/NAME.yaml below a folder of KILN_PROFILE_PATH");
    }
    document = checked_document(
        std::move(document), with_settings({"name", "extends", "abstract", "description", "parts", "aliases",
                                            "device_names", "note", "toolchain", "toolchains"}));
    const std::string& name = name_in(document);
    const auto allowed = [](char c) { return is_identifier_char(c) || c == '-' || c == '.'; };
    if (name.empty() || !is_identifier_char(name[0]) || !std::all_of(name.begin(), name.end(), allowed)) {
      document["name"].fail("a SoC's name is a folder's name too: use letters, digits, '_', '-' and '.'");
    }
    for (const Value& settings : document["toolchains"].fields()) settings.expect_keys(with_settings({}));
    return document;
  });
}

const std::vector<const Value*>& SocCatalog::users_profiles() {
  return users_profiles_.get(true, [&] {
    std::vector<const Value*> profiles;
    // The first folder wins, so it is applied last.
    for (auto folder = folders_.rbegin() + 1; folder != folders_.rend(); ++folder) {
      for (const std::string& place : {join_path(*folder, "socs"), *folder}) {
        for (const std::string& file : files_in(place, "*.y*ml")) {
          const bool is_other_kind = name_of(file) == "kiln.yaml" || name_of(file) == kNames;
          if (!is_other_kind) profiles.push_back(&profile_at(file));
        }
      }
      if (matches("*.y*ml", lower(*folder))) profiles.push_back(&profile_at(*folder));
    }
    return profiles;
  });
}

std::vector<const Value*> SocCatalog::shipped_profiles() {
  std::vector<const Value*> profiles;
  for (const std::string& file : files_in(join_path(folders_.back(), "socs"), "*.yaml"))
    profiles.push_back(&profile_at(file));
  return profiles;
}

std::vector<const Value*> SocCatalog::documents_named(const std::string& name) {
  std::vector<const Value*> documents;
  const std::string shipped = join_path(folders_.back(), "socs/" + lower(name) + ".yaml");
  if (!contains(name, "/") && exists(shipped)) documents.push_back(&profile_at(shipped));
  for (const Value* profile : users_profiles()) {
    if (lower(name_in(*profile)) == lower(name)) documents.push_back(profile);
  }
  return documents;
}

Soc SocCatalog::assemble(const std::string& name, std::vector<std::string>& descendants) {
  const std::vector<const Value*> documents = documents_named(name);
  // A document that names another base starts afresh; any other is applied on top of its namesakes.
  std::size_t first = documents.size() - 1;
  const auto names_a_base = [&](const Value& document) {
    return document["extends"] && (documents.size() == 1 || !same_key(document["extends"].text(), name));
  };
  while (first > 0 && !names_a_base(*documents[first])) --first;

  Soc soc;
  if (names_a_base(*documents[first])) {
    const Value& extends = (*documents[first])["extends"];
    check_chain(extends, descendants, name);
    if (documents_named(extends.text()).empty()) {
      std::vector<std::string_view> names;
      for (const Value* profile : shipped_profiles()) names.emplace_back(name_in(*profile));
      for (const Value* profile : users_profiles()) names.emplace_back(name_in(*profile));
      extends.fail("no profile is named '" + extends.text() + "'" + suggest(extends.text(), names));
    }
    soc = assemble(extends.text(), descendants);
  }
  soc.name = name_in(*documents.front());
  soc.first_own = soc.layers.size();
  soc.layers.insert(soc.layers.end(), documents.begin() + static_cast<std::ptrdiff_t>(first),
                    documents.end());
  return soc;
}

std::optional<Soc> SocCatalog::find_quickly(const std::string& name) {
  if (documents_named(name).empty()) return std::nullopt;
  std::vector<std::string> descendants;
  Soc soc = assemble(name, descendants);
  if (soc.own("abstract") && soc.own("abstract").boolean()) return std::nullopt;
  return soc;
}

std::vector<Soc> SocCatalog::all() {
  std::map<std::string, std::string> names;
  for (const Value* profile : shipped_profiles()) names.emplace(lower(name_in(*profile)), name_in(*profile));
  for (const Value* profile : users_profiles()) names.emplace(lower(name_in(*profile)), name_in(*profile));
  std::vector<Soc> socs;
  for (const auto& [folded, name] : names) {
    if (std::optional<Soc> soc = find_quickly(name)) socs.push_back(std::move(*soc));
  }
  return socs;
}

bool SocCatalog::is_shipped(const Value& document) const {
  const Location& where = document.where();
  return where.file && parent_of(parent_of(*where.file)) == folders_.back();
}

std::vector<std::string> SocCatalog::toolchain_names() const {
  std::set<std::string> names;
  for (const std::string& folder : folders_) {
    for (const std::string& file : files_in(join_path(folder, "toolchains"), "*.y*ml"))
      names.insert(lower(stem_of(file)));
  }
  return {names.begin(), names.end()};
}

std::string SocCatalog::toolchain_file(const std::string& name) const {
  for (const std::string& folder : folders_) {
    std::string usual = join_path(folder, "toolchains/" + lower(name) + ".yaml");
    if (exists(usual)) return usual;
    for (const std::string& file : files_in(join_path(folder, "toolchains"), "*.y*ml")) {
      if (lower(stem_of(file)) == lower(name)) return file;
    }
  }
  return {};
}

std::vector<const Value*> SocCatalog::toolchain_layers(const std::string& name) {
  std::vector<const Value*> layers;
  std::vector<std::string> descendants;
  for (Value wanted(name); wanted;) {
    const std::string file = toolchain_file(wanted.text());
    if (file.empty() && layers.empty()) break;
    if (file.empty()) {
      const std::vector<std::string> names = toolchain_names();
      wanted.fail("no toolchain configuration is named '" + wanted.text() + "'" +
                  suggest(wanted.text(), {names.begin(), names.end()}));
    }
    const Value& document = documents_.get(file, [&] {
      return checked_document(
          parsed_.load(file),
          with_settings({"extends", "conditions", "parallel_jobs_variables", "steps", "toolkit"}));
    });
    layers.insert(layers.begin(), &document);
    if (document["extends"]) check_chain(document["extends"], descendants, wanted.text());
    wanted = document["extends"];
  }
  return layers;
}

const Value& SocCatalog::naming() {
  return documents_.get(kNames, [&] {
    const std::vector<std::string_view> keys = {"optional_prefixes", "refused", "device_probes",
                                                "project_importers", "super_kernel_switch"};
    std::map<std::string_view, std::vector<Value>> lists;
    for (const std::string& folder : folders_) {
      const std::string file = join_path(folder, kNames);
      if (&folder != &folders_.back() && !exists(file)) continue;
      const Value document = checked_document(parsed_.load(file), keys);
      for (const std::string_view key : keys) {
        for (const Value& item : document[key].items()) lists[key].push_back(item);
      }
    }
    Value all = Value::empty(Value::Type::map);
    for (auto& [key, items] : lists) all.set(std::string(key), Value::list(std::move(items)));
    return all;
  });
}

}  // namespace kiln
