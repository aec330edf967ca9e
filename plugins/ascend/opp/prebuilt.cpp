#include "ascend/opp/prebuilt.h"

#include <algorithm>

#include "tensor/operands.h"
#include "util/bytes.h"
#include "util/text.h"

namespace kiln::opp {
namespace {

constexpr std::uintmax_t kLargestIndex = 256 << 20;

std::string text_of(const Value& value) {
  return value ? value.text() : "";
}

/// Writes the simplified key, by which a package's index knows a binary.
class KeyWriter {
 public:
  KeyWriter(const Value& profile_values, bool loosely)
      : values_(profile_values), types_(profile_values), loosely_(loosely) {}

  /// Nothing if the operands do not fit the index's parameters.
  std::optional<std::string> key(const PrebuiltQuery& query, const Value& parameters) const {
    const Operator& op = query.op;
    std::string key = op.type + (query.deterministic ? "/d=1,p=" : "/d=0,p=") + std::to_string(query.mode);
    for (const auto& [side, tensors] : {std::pair("inputs", &op.inputs), std::pair("outputs", &op.outputs)}) {
      const Value::Range declared = parameters[side].items();
      if (declared.size() != tensors->size()) return std::nullopt;
      for (std::size_t index = 0; index < declared.size(); ++index) {
        const Tensor& tensor = (*tensors)[index];
        if (declared[index].type() != Value::Type::map) return std::nullopt;
        if (text_of(declared[index]["paramType"]) == "optional") continue;
        if (tensor.dtype.empty()) return std::nullopt;
        key += "/" + dtype_number(tensor, declared[index]) + "," + format_number(tensor, declared[index]);
      }
    }
    return key;
  }

 private:
  const tensor::DataType* find_dtype(const std::string& name) const {
    const auto found = std::find_if(types_.dtypes.begin(), types_.dtypes.end(),
                                    [&](const tensor::DataType& dtype) { return dtype.name == name; });
    return found == types_.dtypes.end() ? nullptr : &*found;
  }

  std::string dtype_number(const Tensor& tensor, const Value& parameter) const {
    const std::string mode = loosely_ ? text_of(parameter["dtypeMode"]) : "";
    const tensor::DataType* own = find_dtype(tensor.dtype);
    const bool folds = mode == "bit" || (mode == "bool" && tensor.dtype == "bool");
    const tensor::DataType* integer = folds ? find_dtype("int" + std::to_string(own->bits)) : nullptr;
    return std::to_string((integer != nullptr ? integer : own)->number);
  }

  std::string format_number(const Tensor& tensor, const Value& parameter) const {
    const std::string mode = loosely_ ? text_of(parameter["formatMode"]) : "";
    const std::vector<std::string> plain = values_["plain_formats"].texts();
    const bool is_plain = std::find(plain.begin(), plain.end(), tensor.format) != plain.end();
    const bool folds = mode == "static_nd_agnostic" || (mode == "nd_agnostic" && is_plain);
    return values_.at("formats").at(folds ? "ND" : tensor.format).text();
  }

  const Value& values_;
  const tensor::TensorTypes types_;
  const bool loosely_;
};

bool serves_engine(const Value& binary, OperatorEngine engine) {
  constexpr std::uint64_t kVectorCore = 2;
  return engine == OperatorEngine::any ||
         (engine == OperatorEngine::vector) == (binary.at("coreType").number() == kVectorCore);
}

const Value* find_binary(const Value& entry, const PrebuiltQuery& query, const Value& profile_values) {
  // The keys of the other modes hold attribute values, or are the operator's own.
  if (!entry || text_of(entry["simplifiedKeyMode"]) != "0") return nullptr;
  for (const bool loosely : {false, true}) {
    const std::optional<std::string> key = KeyWriter(profile_values, loosely).key(query, entry["params"]);
    for (const Value& binary : entry["binaryList"].items()) {
      const std::vector<std::string> keys = binary["simplifiedKey"].texts();
      if (std::find(keys.begin(), keys.end(), key) != keys.end() && serves_engine(binary, query.op.engine))
        return &binary;
    }
  }
  return nullptr;
}

}  // namespace

std::optional<std::string> find_in_package(const fs::path& folder, const PrebuiltQuery& query,
                                           const Profile& profile) {
  const std::string& type = query.op.type;
  for (const fs::path& file : files_below(folder / "config" / boost::to_lower_copy(profile.soc()))) {
    if (file.filename() != "binary_info_config.json") continue;
    const Value index = parse_json(util::read_file(file, kLargestIndex), file, type);
    if (const Value* binary = find_binary(index[type], query, profile.values()))
      return folder / binary->at("binPath").text();
  }
  return std::nullopt;
}

CallingConvention read_convention(const fs::path& binary, std::uint64_t tiling_key, const Profile& profile) {
  constexpr std::size_t kOverflowStatusSize = 512;
  const fs::path file = fs::path(binary).replace_extension(".json");
  const Value sidecar = parse_json(util::read_file(file, kLargestIndex), file);
  CallingConvention convention{sidecar.at("kernelName").text()};
  // Only a static shape has no list of keys.
  convention.passes_tiling = static_cast<bool>(sidecar["kernelList"]);
  if (convention.passes_tiling) {
    std::vector<std::string_view> names;
    for (const Value& kernel : sidecar["kernelList"].items())
      names.emplace_back(kernel.at("kernelName").text());
    convention.entry += "_" + std::to_string(tiling_key);
    if (std::find(names.begin(), names.end(), convention.entry) == names.end()) {
      throw Error(ErrorKind::configuration, "the tiling key " + std::to_string(tiling_key) +
                                                " is not among the kernels of " + binary.filename().string() +
                                                suggest("", names));
    }
  }
  const std::string magic = text_of(sidecar["magic"]);
  if (magic == "RT_DEV_BINARY_MAGIC_ELF_AIVEC") convention.kind = BinaryKind::vector_kernel;
  if (magic == "RT_DEV_BINARY_MAGIC_ELF_AICUBE") convention.kind = BinaryKind::cube_kernel;
  const Value& chip = profile.values();
  convention.sync_address_first = chip.at("ffts").boolean() && text_of(sidecar["coreType"]) == "MIX";
  convention.passes_absent_operands = text_of(sidecar["optionalInputMode"]) == "gen_placeholder";
  convention.status_size = chip.at("overflow_status").boolean() ? kOverflowStatusSize : 0;
  return convention;
}

}  // namespace kiln::opp
