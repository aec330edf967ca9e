#include "ascend/init/repository_settings.h"

#include <algorithm>

#include "ascend/init/json_file.h"
#include "util/text.h"

namespace kiln::cann {

RepositoryEntry RepositorySettings::find(const fs::path& operator_folder, const std::string& op_type,
                                         const std::string& soc) {
  RepositoryEntry entry;
  fs::path folder = operator_folder;
  while (folder != tree_.top() && !fs::is_directory(folder / kRepositorySettings))
    folder = folder.parent_path();
  folder /= kRepositorySettings;

  if (const fs::path file = folder / "all_ops_impl_mode.ini"; fs::is_regular_file(file)) {
    entry.modes = util::split(ini_value(tree_.text(file), "", op_type), ',');
    entry.modes_origin = tree_.shown(file);
  }
  // A copy in another place is passed over by the repository's build too, but may be meant for this operator.
  const fs::path config = folder / "ascendc_config.json";
  if (!fs::is_regular_file(config)) {
    for (const fs::path& other : tree_.files_ending_in(config.filename(), operator_folder)) {
      if (boost::contains(tree_.text(other), '"' + op_type + '"') &&
          !boost::contains(other.native(), kRepositorySettings))
        entry.doubts.push_back(
            {Doubt::Topic::setting,
             tree_.shown(other) + " is not read, since it is not in " + kRepositorySettings});
    }
    return entry;
  }
  try {
    add_from_json(config, op_type, soc, entry);
  } catch (const Error& error) {
    entry.doubts.push_back(
        {Doubt::Topic::setting, std::string("these settings are not read: ") + error.what()});
  }
  return entry;
}

void RepositorySettings::add_from_json(const fs::path& file, const std::string& op_type,
                                       const std::string& soc, RepositoryEntry& entry) {
  const std::string shown = tree_.shown(file);
  if (documents_.count(file) == 0) documents_[file] = read_json(tree_.text(file), shown);
  const auto is_this = [&](const std::string& chip) { return chip == "__ALL__" || chips_.same(chip, soc); };
  for (const Value& item : documents_[file].items()) {
    if (item.at("name").text() != op_type) continue;
    if (soc.empty()) item.fail("they depend on the SoC, which is unknown");

    // As in the repository's build, an item counts for each chip that it names anywhere.
    std::vector<std::string> named = item["compute_units"].texts();
    for (const Value& field : item.fields()) {
      if (field.type() != Value::Type::map) continue;
      for (const Value& choice : field.fields()) {
        if (choice.key() != "__ALL__") named.push_back(choice.key());
      }
    }
    if (item["compute_units"] && std::none_of(named.begin(), named.end(), is_this)) continue;

    entry.origin = shown;
    for (const Value& field : item.fields()) {
      std::vector<const Value*> values{&field};
      if (field.type() == Value::Type::map) {
        values.clear();
        for (const Value& choice : field.fields()) {
          if (is_this(choice.key())) values.push_back(&choice);
        }
      }
      if (field.key() == "auto_sync") {
        if (!values.empty()) entry.auto_sync = values.back()->boolean();
      } else if (field.key() == "compile_options") {
        if (!entry.options.empty()) continue;  // The first item that has some wins.
        for (const Value* list : values) {
          for (const std::string& option : list->texts()) entry.options.push_back(option);
        }
      } else if (field.key() == "impl_mode") {
        // One mode only picks the default among those of the INI file.
        const std::vector<std::string> modes = util::split(values.empty() ? "" : values.back()->text(), ',');
        if (modes.size() > 1 || (entry.modes.empty() && !modes.empty())) {
          entry.modes = modes;
          entry.modes_origin = shown;
        }
      } else if (field.key() != "name" && field.key() != "compute_units") {
        entry.doubts.push_back(
            {Doubt::Topic::setting, shown + ": kiln.yaml has no key for '" + field.key() + "'"});
      }
    }
  }
}

std::string ini_value(std::string_view text, std::string_view section, std::string_view key) {
  bool is_inside = section.empty();
  for (const std::string& line : util::split(util::without_prefix(text, "\xEF\xBB\xBF"), '\n')) {
    if (line[0] == '[') is_inside = section.empty() || line == "[" + std::string(section) + "]";
    if (!is_inside || !boost::starts_with(line, key)) continue;
    const std::vector<std::string> sides = util::split(line, '=');
    if (sides.size() == 2 && sides[0] == key) return sides[1];
  }
  return {};
}

}  // namespace kiln::cann
