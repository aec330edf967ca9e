#include "ascend/opc/differences.h"

#include <map>

#include "ascend/opc/python_job.h"
#include "cann/elf_file.h"

namespace kiln::opc {
namespace {

using Lines = std::vector<FrontEnd::Difference>;
using Parts = std::map<std::string, std::string>;

/// `unlike` says how two parts of one name differ.
template <typename Unlike>
void compare_parts(const std::string& kind, const Parts& own, const Parts& vendors, Unlike unlike,
                   Lines& lines) {
  const auto add = [&](const std::string& name, const std::string& text) {
    lines.push_back({kind + " " + name + " " + text});
  };
  for (const auto& [name, part] : own) {
    const auto other = vendors.find(name);
    if (other == vendors.end()) {
      add(name, "is only in kiln's");
    } else if (other->second != part) {
      add(name, unlike(part, other->second));
    }
  }
  for (const auto& [name, part] : vendors) {
    if (own.count(name) == 0) add(name, "is only in the vendor's");
  }
}

std::string both_values(const std::string& own, const std::string& vendors) {
  return "is " + own + " in kiln's and " + vendors + " in the vendor's";
}

std::string both_sizes(const std::string& own, const std::string& vendors) {
  if (own.size() == vendors.size()) return "has other bytes";
  return both_values(std::to_string(own.size()) + " bytes", std::to_string(vendors.size()));
}

void add_fields(const std::string& path, const json& value, Parts& fields) {
  if (!value.is_structured() || value.empty()) {
    fields[path] = value.dump();
    return;
  }
  for (const auto& item : value.items()) add_fields(path + "/" + item.key(), item.value(), fields);
}

Parts fields_of(const json& sidecar) {
  Parts fields;
  add_fields("", sidecar, fields);
  fields.erase("/sha256");
  return fields;
}

Parts symbols_of(const cann::ElfFile& file) {
  Parts symbols;
  for (const std::string& name : file.global_definitions) symbols[name];
  return symbols;
}

Parts sections_of(const cann::ElfFile& file) {
  Parts sections;
  for (const cann::ElfFile::Section& section : file.sections) sections[section.name].append(section.bytes);
  return sections;
}

}  // namespace

Lines sidecar_differences(const std::string& own, const std::string& vendors) {
  const json other = json::parse(vendors, nullptr, false);
  if (other.is_discarded()) return {{"the vendor's is no JSON"}};
  Lines lines;
  compare_parts("the field", fields_of(json::parse(own)), fields_of(other), both_values, lines);
  return lines;
}

Lines object_differences(const std::string& own, const std::string& vendors) {
  if (own == vendors) return {};
  Lines lines;
  try {
    const cann::ElfFile ours(own, "kiln's");
    const cann::ElfFile theirs(vendors, "the vendor's");
    compare_parts("the symbol", symbols_of(ours), symbols_of(theirs), both_sizes, lines);
    // kiln writes its own entry wrapper, and no metadata for crash dumps.
    Lines sections;
    compare_parts("the section", sections_of(ours), sections_of(theirs), both_sizes, sections);
    for (const FrontEnd::Difference& section : sections) lines.push_back({section.text, true});
  } catch (const Error& error) {
    lines.push_back({error.what()});
  }
  if (lines.empty())
    lines.push_back({"the symbols and sections are the same, but the files' layouts differ", true});
  return lines;
}

}  // namespace kiln::opc
