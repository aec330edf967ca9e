#include "ascend/init/project_text.h"

#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <utility>

#include "util/text.h"

namespace kiln::cann {
namespace {

using Words = std::vector<std::string>;

/// A key of kiln.yaml. Its value is YAML: one line, or several below the key.
struct Field {
  std::string key;
  std::string value;
  bool is_default = false;
  Words lines = {};
};

std::string list(const Words& words) {
  YAML::Emitter out;
  out << YAML::Flow << YAML::BeginSeq;
  for (const std::string& word : words) out << word;
  out << YAML::EndSeq;
  return out.c_str();
}

std::string scalar(const std::string& word) {
  const std::string text = list({word});
  return text.substr(1, text.size() - 2);
}

std::string one_or_list(const Words& words) {
  return words.size() == 1 ? scalar(words[0]) : list(words);
}

/// In a path or an option, a single $ may start a variable.
std::string literal(std::string text) {
  for (std::size_t at = 0; (at = text.find('$', at)) != std::string::npos; at += 2) text.insert(at, "$");
  return text;
}

Field literal_list(const std::string& key, Words words) {
  std::transform(words.begin(), words.end(), words.begin(), literal);
  return {key, list(words), words.empty()};
}

Field block_list(const std::string& key, Words items) {
  for (std::string& item : items) item.insert(0, "- ");
  return {key, items.empty() ? "[]" : "", items.empty(), items};
}

std::string init_value(const std::vector<InitValueDef>& values) {
  Words items;
  for (const auto& [dtype, number] : values)
    items.push_back(dtype.empty()
                        ? number
                        : "{dtype: " + scalar(boost::to_lower_copy(dtype)) + ", value: " + number + "}");
  return items.size() == 1 ? items[0] : "[" + boost::join(items, ", ") + "]";
}

Field operands(const std::vector<OperandDef>& all, bool outputs) {
  Words items;
  for (const OperandDef& operand : all) {
    if (operand.is_output != outputs) continue;
    Words dtypes = operand.dtypes.names;
    for (std::string& dtype : dtypes) boost::to_lower(dtype);
    std::string item = "{name: " + scalar(operand.name);
    if (operand.param != "required") item += ", param: " + operand.param;
    if (!dtypes.empty())
      item += ", dtype: " + one_or_list(dtypes) + ", format: " + one_or_list(operand.formats.names);
    if (!dtypes.empty() && !operand.init_values.empty())
      item += ", init_value: " + init_value(operand.init_values);
    items.push_back(item + "}");
  }
  return block_list(outputs ? "outputs" : "inputs", items);
}

Field header_map(const std::map<std::string, std::string>& files) {
  Field field{"header_map", "", files.empty()};
  for (const auto& [name, file] : files) field.lines.push_back(scalar(name) + ": " + scalar(literal(file)));
  return field;
}

std::vector<Field> soc_fields(const SocDraft& soc) {
  return {{"source", scalar(literal(soc.source))},
          {"entry", scalar(soc.entry)},
          {"op_file", scalar(soc.op_file), soc.op_file == soc.entry},
          literal_list("options", soc.build.options),
          literal_list("tiling_keys", soc.build.tiling_keys),
          literal_list("debug", soc.build.debug),
          {"relocatable", soc.build.relocatable ? "true" : "false", !soc.build.relocatable},
          operands(soc.operands, false),
          operands(soc.operands, true),
          literal_list("tiling_header", soc.tiling_headers)};
}

/// Those of the first SoC. Options under per_soc add to the kernel's, so it gets them only if all agree.
SocDraft shared_settings(const std::vector<SocDraft>& socs) {
  SocDraft shared = socs.front();
  const auto differs = [&](const SocDraft& soc) { return soc.build.options != shared.build.options; };
  if (std::any_of(socs.begin(), socs.end(), differs)) shared.build.options.clear();
  return shared;
}

class ProjectWriter {
 public:
  ProjectImporter::Draft write(const std::vector<KernelDraft>& kernels, const Doubts& notes) {
    draft_.text =
        "# Drafted by `kiln init`. Paths are relative to this file.\n"
        "# Tiling keys and kernel types are not listed: kiln finds them in each source.\n";
    for (const Doubt& note : notes) doubt("", note.text);
    Words socs;
    for (const KernelDraft& kernel : kernels) {
      for (const std::string& soc : soc_names(kernel)) {
        if (std::count(socs.begin(), socs.end(), soc) == 0) socs.push_back(soc);
      }
    }
    if (socs.empty()) doubt("", "add 'socs', or pass --soc");
    if (!socs.empty())
      draft_.text += "socs: " + list(socs) + "  # All that an operator supports; --soc overrides.\n";
    draft_.text += "kernels:";
    for (const KernelDraft& kernel : kernels) add_kernel(kernel);
    return std::move(draft_);
  }

 private:
  static Words soc_names(const KernelDraft& kernel) {
    Words names;
    for (const SocDraft& soc : kernel.socs) {
      if (!soc.soc.empty()) names.push_back(soc.soc);
    }
    return names;
  }

  void comment(const std::string& indent, std::string text) {
    // It may quote a source in another encoding, or end in half a character.
    text = boost::locale::conv::utf_to_utf<char>(text);
    std::replace_if(
        text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == '\x7F'; }, ' ');
    draft_.text += indent + "# " + text + "\n";
  }

  void doubt(const std::string& indent, const std::string& text) {
    comment(indent, "TODO: " + text);
    ++draft_.doubts;
  }

  void add(const std::string& indent, const Field& field) {
    draft_.text += indent + field.key + ":" + (field.value.empty() ? "" : " ") + field.value + "\n";
    for (const std::string& line : field.lines) draft_.text += indent + "  " + line + "\n";
  }

  void add_kernel(const KernelDraft& kernel) {
    draft_.text += "\n";
    comment("  ", "From " + kernel.origin);
    for (const Doubt& each : kernel.doubts) doubt("  ", each.text);
    if (kernel.socs.empty()) return;
    ++draft_.kernels;
    add("  - ", {"name", scalar(kernel.name)});

    Words attributes;
    for (const auto& [attribute, type] : kernel.attributes) {
      attributes.push_back("{name: " + scalar(attribute) + ", type: " + type + "}");
    }
    const std::vector<Field> own = soc_fields(shared_settings(kernel.socs));
    std::vector<Field> fields = {{"op_type", scalar(kernel.op_type), kernel.name == kernel.op_type},
                                 literal_list("socs", soc_names(kernel))};
    fields.insert(fields.end(), own.begin(), own.end());
    fields.insert(fields.end(),
                  {block_list("attrs", attributes), literal_list("hccl_groups", kernel.hccl_groups),
                   literal_list("include_dirs", kernel.include_dirs), header_map(kernel.header_map)});
    for (const Field& field : fields) {
      if (!field.is_default) add("    ", field);
    }
    add_differences(kernel, own);
  }

  void add_differences(const KernelDraft& kernel, const std::vector<Field>& own) {
    bool has_any = false;
    for (const SocDraft& soc : kernel.socs) {
      const std::vector<Field> fields = soc_fields(soc);
      bool differs = false;
      for (std::size_t i = 0; i != fields.size(); ++i) {
        if (fields[i].value == own[i].value && fields[i].lines == own[i].lines) continue;
        if (!std::exchange(has_any, true)) add("    ", {"per_soc"});
        if (!std::exchange(differs, true)) add("      ", {scalar(soc.soc)});
        add("        ", fields[i]);
      }
    }
  }

  ProjectImporter::Draft draft_;
};

}  // namespace

ProjectImporter::Draft write_project(const std::vector<KernelDraft>& kernels, const Doubts& notes) {
  return ProjectWriter().write(kernels, notes);
}

}  // namespace kiln::cann
