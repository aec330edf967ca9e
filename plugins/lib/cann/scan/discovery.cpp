#include "cann/scan/discovery.h"

#include <algorithm>
#include <deque>
#include <set>

#include "cann/scan/entry.h"
#include "cann/scan/marks.h"
#include "cann/scan/template_keys.h"

namespace kiln::cann {
namespace {

using Keys = std::vector<TilingKey>;

[[noreturn]] void fail(const Location& where, const std::string& message) {
  throw Error(ErrorKind::source, where, message);
}

std::map<std::uint64_t, const TilingKey*> by_value(const Keys& keys) {
  std::map<std::uint64_t, const TilingKey*> index;
  for (const TilingKey& key : keys) index.emplace(key.value, &key);
  return index;
}

Entry entry_of(const std::deque<Pass>& passes, const std::string& name) {
  for (const Pass& pass : passes) {
    if (auto entry = find_entry(pass, name)) return std::move(*entry);
  }
  fail(passes.empty() ? Location{} : passes.front().main_file(),
       "the source has no function '" + name + "'; set 'entry' to the name of the kernel's entry");
}

Keys template_keys_of(std::deque<Pass>& passes, const ScanOptions& options, const Entry& entry) {
  Keys keys;
  for (Pass& pass : passes) {
    auto declaration = read_template_declaration(pass, options, entry.is_template);
    if (!declaration) continue;
    const auto known = by_value(keys);
    Keys added;
    for (TilingKey& key : template_keys(std::move(*declaration), options)) {
      const auto earlier = known.find(key.value);
      if (earlier == known.end()) {
        added.push_back(std::move(key));
      } else if (earlier->second->template_arguments != key.template_arguments) {
        fail(key.where, "the tiling key " + std::to_string(key.value) +
                            " has other template arguments on each core; declare the same for all");
      }
    }
    keys.insert(keys.end(), std::make_move_iterator(added.begin()), std::make_move_iterator(added.end()));
  }
  return keys;
}

Keys keep_declared(const Keys& found, const std::vector<std::uint64_t>& declared) {
  const auto known = by_value(found);
  const std::set<std::uint64_t> kept(declared.begin(), declared.end());
  Keys keys;
  for (const std::uint64_t value : declared) {
    const auto match = known.find(value);
    if (match == known.end() && !found.empty() && !found.front().template_arguments.empty()) {
      fail(found.front().where, "'tiling_keys' lists " + std::to_string(value) +
                                    ", which ASCENDC_TPL_SEL does not select for these operands");
    }
    TilingKey& key = keys.emplace_back(match == known.end() ? TilingKey{value} : *match->second);
    if (key.leader && kept.count(*key.leader) == 0) key.leader.reset();
  }
  return keys;
}

void apply_rule(const StructRule& rule, Discovery& found) {
  const Tokens condition(rule.condition, "");
  for (TilingKey& key : found.keys) {
    const auto value_of = [&](const std::string& name) {
      return name == "TILING_KEY_VAR" ? Integer{key.value, kUint64} : rule.names.value(name);
    };
    try {
      if (evaluate(condition.all(), {value_of}, Arithmetic::preprocessor).bits == 0) continue;
    } catch (const NotConstant& failure) {
      // The vendor's driver reads no condition for template keys, so sources write any text there.
      if (!key.template_arguments.empty()) {
        found.unassigned_structs.push_back(rule.tiling_struct);
        return;
      }
      fail(rule.where, "cannot evaluate the condition " + quote(condition.all()) +
                           " of REGISTER_TILING_FOR_TILINGKEY: " + failure.reason +
                           "; macros are not expanded inside its string");
    }
    if (!key.tiling_struct.empty() && key.tiling_struct != rule.tiling_struct) {
      fail(rule.where, "the tiling key " + std::to_string(key.value) + " has two tiling structs, '" +
                           key.tiling_struct + "' and '" + rule.tiling_struct + "'");
    }
    key.tiling_struct = rule.tiling_struct;
  }
}

void assign_structs(const std::vector<StructRule>& rules, Discovery& found) {
  const std::string& fallback = found.default_tiling_struct;
  const std::string needs_default = " needs a default struct as well; add REGISTER_TILING_DEFAULT";
  for (const StructRule& rule : rules) {
    if (fallback.empty()) fail(rule.where, "REGISTER_TILING_FOR_TILINGKEY" + needs_default);
    apply_rule(rule, found);
  }
  const auto struct_of = [&](const TilingKey& key) -> const std::string& {
    return key.tiling_struct.empty() ? fallback : key.tiling_struct;
  };
  const auto keys = by_value(found.keys);
  for (const TilingKey& key : found.keys) {
    if (fallback.empty() && !key.tiling_struct.empty()) {
      fail(key.where, "ASCENDC_TPL_TILING_STRUCT_SEL" + needs_default);
    }
    if (key.leader && struct_of(key) != struct_of(*keys.at(*key.leader))) {
      fail(key.where, "the tiling keys " + std::to_string(*key.leader) + " and " + std::to_string(key.value) +
                          " share their code, so they must share one tiling struct");
    }
  }
}

}  // namespace

Pass::Pass(std::string_view text, const std::vector<std::string>& skipped_paths) : tokens(text, "<source>") {
  for (const auto& file : tokens.files()) {
    const auto is_part = [&](const std::string& part) { return file->find(part) != std::string::npos; };
    skipped_files.push_back(file != main_file().file &&
                            std::any_of(skipped_paths.begin(), skipped_paths.end(), is_part));
  }
}

Discovery discover(const std::vector<std::string>& passes, const ScanOptions& options) {
  std::deque<Pass> texts;
  Marks marks;
  for (const std::string& text : passes) {
    read_marks(texts.emplace_back(text, options.skipped_paths), !options.declared_keys.empty(), marks);
  }
  Discovery found = std::move(marks.found);
  found.entry = entry_of(texts, options.entry);
  if (Keys keys = template_keys_of(texts, options, found.entry); !keys.empty()) found.keys = std::move(keys);
  if (!options.declared_keys.empty()) found.keys = keep_declared(found.keys, options.declared_keys);
  if (found.keys.empty()) found.keys.emplace_back();

  for (TilingKey& key : found.keys) {
    const auto type = marks.key_types.find(key.value);
    if (!key.kernel_type && type != marks.key_types.end()) key.kernel_type = type->second;
  }
  assign_structs(marks.struct_rules, found);
  return found;
}

}  // namespace kiln::cann
