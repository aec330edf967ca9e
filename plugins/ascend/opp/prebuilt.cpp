// A package's index knows each binary by simplified keys: "<type>/d=<deterministic>,p=<mode>", then the
// operands' types in key mode 0, also attributes in mode 1, and the operator's own text in mode 2.

#include "ascend/opp/prebuilt.h"

#include <algorithm>
#include <array>

#include "tensor/operands.h"
#include "util/text.h"

namespace kiln::opp {
namespace {

enum class KeyMode { tensors, attributes, own };

/// How much of a tensor's type an operand's binary depends on.
class TypeFolding {
 public:
  explicit TypeFolding(const Value& profile_values) : values_(profile_values), types_(profile_values) {}

  /// Such as "1,2". `rules` is a parameter of the index, an operand of a sidecar, or null to fold nothing.
  /// Empty for a type that the profile lacks.
  std::string numbers(const std::string& dtype, const std::string& format, const Value& rules) const {
    const tensor::DataType* own = find_dtype(dtype);
    if (own == nullptr || !values_.at("formats")[format]) return {};
    const std::string width = text_of(rules["dtypeMode"]) + text_of(rules["dtype_match_mode"]);
    const bool by_width = width == "bit" || width == "DtypeByte" || (width == "bool" && dtype == "bool");
    const tensor::DataType* integer = by_width ? find_dtype("int" + std::to_string(own->bits)) : nullptr;

    const std::string layout = text_of(rules["formatMode"]) + text_of(rules["format_match_mode"]);
    const std::vector<std::string> plain = values_["plain_formats"].texts();
    const bool is_plain = std::find(plain.begin(), plain.end(), format) != plain.end();
    const bool as_nd = layout == "static_nd_agnostic" || layout == "FormatAgnostic" ||
                       (is_plain && (layout == "nd_agnostic" || layout == "FormatDefault"));
    return std::to_string((integer != nullptr ? integer : own)->number) + "," +
           values_.at("formats").at(as_nd ? "ND" : format).text();
  }

 private:
  const tensor::DataType* find_dtype(const std::string& name) const {
    const auto found =
        std::find_if(types_.dtypes.begin(), types_.dtypes.end(),
                     [&](const tensor::DataType& dtype) { return dtype.name == name || dtype.cxx == name; });
    return found == types_.dtypes.end() ? nullptr : &*found;
  }

  const Value& values_;
  const tensor::TensorTypes types_;
};

/// Removes `field` from the start of `key`, if a separator or the end follows it there.
bool take_front(std::string_view& key, std::string_view field, std::string_view separators = "/") {
  if (!boost::starts_with(key, field)) return false;
  if (key.size() > field.size() && separators.find(key[field.size()]) == std::string_view::npos) return false;
  key.remove_prefix(field.size());
  return true;
}

bool take_back(std::string_view& key, const std::string& field) {
  if (!boost::ends_with(key, field)) return false;
  key.remove_suffix(field.size());
  return true;
}

/// An attribute's value as a key may have it. The index does not say whether it is a bool or a string.
std::vector<std::string> spellings_of(const Value& value) {
  if (value.type() != Value::Type::scalar) return {};
  try {
    return {value.text(), value.boolean() ? "1" : "0"};
  } catch (const Error&) {
    return {value.text()};
  }
}

/// The search for a call in one operator's entry of an index.
class EntrySearch {
 public:
  EntrySearch(const fs::path& folder, const Value& entry, const PrebuiltQuery& query,
              const Value& profile_values)
      : folder_(folder),
        entry_(entry),
        op_(query.op),
        is_declared_(query.kernel),
        folding_(profile_values),
        head_(op_.type + (query.deterministic ? "/d=1,p=" : "/d=0,p=") + std::to_string(query.mode)) {}

  PrebuiltMatch run(const std::string& binary_key) const {
    const std::string mode_text = text_of(entry_["simplifiedKeyMode"]);
    if (mode_text != "0" && mode_text != "1" && mode_text != "2")
      return {"", false, "its key mode '" + mode_text + "' is not known"};
    const auto mode = static_cast<KeyMode>(mode_text[0] - '0');
    PrebuiltMatch match{"", mode == KeyMode::attributes};
    for (const bool loosely : {false, true}) {
      const Value* binary =
          mode == KeyMode::own && binary_key.empty()
              ? by_operands(loosely)
              : first_with([&](std::string_view rest) {
                  return mode == KeyMode::own ? rest == "/" + binary_key : fits(rest, mode, loosely);
                });
      if (binary == nullptr || (is_declared_ && !has_optional_types(*binary))) continue;
      match.binary = path_of(*binary);
      return match;
    }
    match.refusal = "no binary has a key for " + head_ + " and " +
                    (mode == KeyMode::own && !binary_key.empty() ? "the binary_key '" + binary_key + "'"
                     : mode == KeyMode::attributes               ? "these operands and attributes"
                                                                 : "these operands");
    return match;
  }

 private:
  using Side = std::pair<const char*, const std::vector<Tensor>*>;

  std::array<Side, 2> sides() const { return {Side("inputs", &op_.inputs), Side("outputs", &op_.outputs)}; }
  fs::path path_of(const Value& binary) const { return folder_ / binary.at("binPath").text(); }

  /// Whether the binary is for the call's engine, and has a key with its head and a rest that `accepts`.
  template <typename Accepts>
  bool has_key(const Value& binary, Accepts accepts) const {
    constexpr std::uint64_t kVectorCore = 2;
    if (op_.engine != OperatorEngine::any && (op_.engine == OperatorEngine::vector) !=
                                                 (text_of(binary["coreType"]) == std::to_string(kVectorCore)))
      return false;
    const Value::Range keys = binary["simplifiedKey"].items();
    return std::any_of(keys.begin(), keys.end(), [&](const Value& key) {
      std::string_view rest = key.text();
      return take_front(rest, head_) && accepts(rest);
    });
  }

  template <typename Accepts>
  const Value* first_with(Accepts accepts) const {
    for (const Value& binary : entry_["binaryList"].items()) {
      if (has_key(binary, accepts)) return &binary;
    }
    return nullptr;
  }

  /// Null for an operand that the entry's first binary was built without, as the index leaves those out.
  const Value& parameter(const char* side, std::size_t index) const {
    static const Value left_out;
    const Value::Range listed = entry_["params"][side].items();
    for (std::size_t position = 0; position < listed.size(); ++position) {
      if (listed[position].items().empty()) continue;
      const Value& parameter = listed[position].items()[0];
      if ((parameter["index"] ? parameter["index"].number() : position) == index) return parameter;
    }
    return left_out;
  }

  /// Removes the attributes from the end of `key`, if they are the call's. One that any value suits is empty.
  bool take_attributes(std::string_view& key) const {
    const Value::Range attributes = entry_["params"]["attrs"].items();
    for (std::size_t index = attributes.size(); index-- != 0;) {
      const std::string separator = index == 0 ? "/" : ",";
      const auto given = op_.attributes.find(attributes[index].at("name").text());
      std::vector<std::string> spellings;
      if (given != op_.attributes.end()) spellings = spellings_of(given->second);
      if (text_of(attributes[index]["mode"]) != "value") spellings.emplace_back();
      const auto take = [&](const std::string& text) { return take_back(key, separator + text); };
      if (std::none_of(spellings.begin(), spellings.end(), take)) return false;
    }
    return true;
  }

  bool fits(std::string_view key, KeyMode mode, bool loosely) const {
    if (mode == KeyMode::attributes && !take_attributes(key)) return false;
    const bool skips_optional =
        mode == KeyMode::tensors || text_of(entry_["optionalInputMode"]) == "gen_placeholder";
    for (const auto& [side, operands] : sides()) {
      if (entry_["params"][side].items().size() > operands->size()) return false;
      for (std::size_t index = 0; index < operands->size(); ++index) {
        const Tensor& operand = (*operands)[index];
        const Value& declared = parameter(side, index);
        if (operand.dtype.empty() && take_front(key, "/,")) continue;
        if (skips_optional && text_of(declared["paramType"]) == "optional") continue;
        const bool is_dynamic = text_of(declared["paramType"]) == "dynamic";
        if (operand.dtype.empty() || (operand.is_list() && !is_dynamic)) return false;
        const Tensor& first = operand.item(0);
        if (!take_front(key, "/" + folding_.numbers(first.dtype, first.format, loosely ? declared : Value()),
                        "/,"))
          return false;
        // The vendor's tool repeats a list's length after each later operand of its side.
        const std::string_view length = key.substr(0, key.find('/'));
        if (is_dynamic && !length.empty() && length != "," + std::to_string(operand.count())) return false;
        key.remove_prefix(length.size());
      }
    }
    return key.empty();
  }

  /// The types that a sidecar's operands have, if they serve the call.
  std::optional<std::string> types_if_serving(const Value& sidecar, bool loosely) const {
    std::string types;
    for (const auto& [side, operands] : sides()) {
      const Value::Range built = sidecar["supportInfo"][side].items();
      if (built.size() != operands->size()) return std::nullopt;
      for (std::size_t index = 0; index < built.size(); ++index) {
        const Tensor& given = (*operands)[index].item(0);
        const Value& own = built[index].items().empty() ? built[index] : built[index].items()[0];
        types += "/" + text_of(own["dtype"]) + "," + text_of(own["format"]);
        const bool may_be_null = text_of(own["paramType"]) == "optional" && has_placeholders(sidecar, side);
        if (given.dtype.empty() && (!own["dtype"] || (loosely && may_be_null))) continue;
        const Value& rules = loosely ? own : Value();
        if (given.dtype.empty() || folding_.numbers(given.dtype, given.format, rules) !=
                                       folding_.numbers(text_of(own["dtype"]), text_of(own["format"]), rules))
          return std::nullopt;
      }
    }
    return types;
  }

  /// A key may leave the optional operands out, but the sidecar lists the types that they were built for.
  bool has_optional_types(const Value& binary) const {
    const Value sidecar = read_sidecar(path_of(binary));
    for (const auto& [side, operands] : sides()) {
      const Value::Range built = sidecar["supportInfo"][side].items();
      for (std::size_t index = 0; index < std::min(built.size(), operands->size()); ++index) {
        const Tensor& given = (*operands)[index].item(0);
        const Value& own = built[index];
        if (own.type() != Value::Type::map || text_of(own["paramType"]) != "optional" || !own["dtype"] ||
            given.dtype.empty())
          continue;
        if (folding_.numbers(given.dtype, given.format, own) !=
            folding_.numbers(own["dtype"].text(), text_of(own["format"]), own))
          return false;
      }
    }
    return true;
  }

  /// Only the operator's code can write a key of mode 2, but each sidecar lists what its binary is for. The
  /// attributes there are mere samples, so they decide nothing.
  const Value* by_operands(bool loosely) const {
    const Value* found = nullptr;
    std::string found_types;
    for (const Value& binary : entry_["binaryList"].items()) {
      if (!has_key(binary, [](std::string_view /*rest*/) { return true; })) continue;
      const std::optional<std::string> types = types_if_serving(read_sidecar(path_of(binary)), loosely);
      if (!types) continue;
      if (found == nullptr) {
        found = &binary;
        found_types = *types;
      } else if (*types == found_types) {
        throw Error(ErrorKind::configuration,
                    op_.type + ": the keys " + key_of(*found) + " and " + key_of(binary) + " in " +
                        folder_.string() +
                        " both serve these operands; pick one through a tiling function's binary_key");
      }
    }
    return found;
  }

  /// The operator's own part of a key of mode 2, in quotes.
  std::string key_of(const Value& binary) const {
    std::string own;
    has_key(binary, [&](std::string_view rest) { return !(own = rest).empty(); });
    return "'" + own.erase(0, 1) + "'";
  }

  const fs::path& folder_;
  const Value& entry_;
  const Operator& op_;
  const bool is_declared_;  ///< A project can compile what the package lacks.
  const TypeFolding folding_;
  const std::string head_;
};

/// Using a package takes no toolkit, so the release is unknown and each name that the chip has had counts.
std::vector<fs::path> index_files(const fs::path& folder, const Profile& profile) {
  std::vector<std::string> names = {profile.soc()};
  for (const Value& release : profile.values()["releases"].fields()) {
    if (const std::string name = text_of(release["former_name"]); !name.empty()) names.push_back(name);
  }
  std::vector<fs::path> files;
  for (const std::string& name : names) {
    for (const fs::path& file : files_below(folder / "config" / boost::to_lower_copy(name))) {
      if (file.filename() == "binary_info_config.json") files.push_back(file);
    }
  }
  return files;
}

/// Calls `visit` with each index that has the operator and its entry there, until that returns true.
template <typename Visit>
bool visit_entries(const fs::path& folder, const std::string& op_type, const Profile& profile, Visit visit) {
  for (const fs::path& file : index_files(folder, profile)) {
    const Value index = read_json(file, op_type);
    if (index[op_type] && visit(file, index[op_type])) return true;
  }
  return false;
}

}  // namespace

PrebuiltMatch find_in_package(const fs::path& folder, const PrebuiltQuery& query,
                              const std::string& binary_key, const Profile& profile) {
  PrebuiltMatch all;
  visit_entries(folder, query.op.type, profile, [&](const fs::path& file, const Value& entry) {
    const PrebuiltMatch match = EntrySearch(folder, entry, query, profile.values()).run(binary_key);
    all.binary = match.binary;
    all.reads_attributes = all.reads_attributes || match.reads_attributes;
    if (match.binary.empty()) all.refusal += "\nnote: " + file.string() + ": " + match.refusal;
    return !match.binary.empty();
  });
  return all;
}

bool package_has(const fs::path& folder, const std::string& op_type, const Profile& profile) {
  return visit_entries(folder, op_type, profile,
                       [](const fs::path& /*file*/, const Value& /*entry*/) { return true; });
}

}  // namespace kiln::opp
