// What the output folder of a host build means to the operator compiler.

#include <algorithm>
#include <filesystem>

#include "host/binaries.h"
#include "kiln/operator_plugin.h"
#include "tensor/elements.h"
#include "util/text.h"

namespace kiln::host {
namespace {

namespace fs = std::filesystem;

/// A binary that takes an optional operand serves a call without it too.
bool fits(const std::vector<Tensor>& tensors, const std::vector<tensor::Operand>& operands) {
  return std::equal(tensors.begin(), tensors.end(), operands.begin(), operands.end(),
                    [](const Tensor& given, const tensor::Operand& operand) {
                      const Tensor& tensor = given.item(0);
                      return tensor.dtype.empty() ||
                             (operand.dtype != nullptr && operand.dtype->name == tensor.dtype &&
                              operand.format->name == tensor.format);
                    });
}

class HostPackages final : public Packages, public OperatorPackages {
 public:
  explicit HostPackages(const Profile& profile) : profile_(profile) {}

  /// A library has no sidecar, so its kernel's declaration says what it was built for.
  std::optional<std::string> find_prebuilt(const PrebuiltQuery& query,
                                           const std::vector<std::string>& folders) const override {
    const Value& kernel = query.kernel;
    const bool is_deterministic = kernel["deterministic"] && kernel["deterministic"].boolean();
    if (!kernel || kernel["static_shape"] || query.mode != 0 || (query.deterministic && !is_deterministic))
      return std::nullopt;
    std::string name = kernel.at("name").text();
    const tensor::TensorTypes types(profile_.values());
    const auto combinations = tensor::read_operands(kernel["inputs"], kernel["outputs"], types);
    const auto fitting =
        std::find_if(combinations.begin(), combinations.end(), [&](const tensor::Operands& operands) {
          return fits(query.op.inputs, operands.inputs) && fits(query.op.outputs, operands.outputs);
        });
    if (fitting == combinations.end()) return std::nullopt;
    if (combinations.size() > 1) name = sibling_name(name, *fitting);
    const std::string suffix = library_suffix(profile_.values());
    for (const std::string& folder : folders) {
      const fs::path file = fs::path(folder) / boost::to_lower_copy(profile_.soc()) / (name + suffix);
      if (std::error_code ignored; fs::is_regular_file(file, ignored)) return file;
    }
    return std::nullopt;
  }

  CallingConvention convention(const std::string& binary, std::uint64_t tiling_key) const override {
    const std::string file = fs::path(binary).filename();
    const std::string suffix = library_suffix(profile_.values());
    const std::string name = boost::ends_with(file, suffix) ? file.substr(0, file.size() - suffix.size())
                                                            : fs::path(file).stem().string();
    return {name + "_" + std::to_string(tiling_key)};
  }

  PrebuiltMatch match(const PrebuiltQuery& query, const std::string& /*binary_key*/,
                      const std::vector<std::string>& folders) const override {
    return {find_prebuilt(query, folders).value_or("")};
  }

  OperatorConvention convention(const PrebuiltQuery& query, const std::string& binary,
                                std::uint64_t tiling_key) const override {
    using Passing = OperatorConvention::Passing;
    OperatorConvention result{convention(binary, tiling_key)};
    const tensor::TensorTypes types(profile_.values());
    for (const tensor::Operand& operand :
         tensor::read_operands(query.kernel["inputs"], query.kernel["outputs"], types).at(0).all()) {
      result.operands.push_back(
          {operand.param == tensor::Operand::Param::dynamic ? Passing::descriptor : Passing::address,
           operand.init_value ? tensor::element_bytes(*operand.init_value) : ""});
    }
    return result;
  }

 private:
  const Profile& profile_;
};

template <typename Interface, typename Result>
class PackagesOpener final : public Interface {
 public:
  std::unique_ptr<Result> open(const Profile& profile, const Environment& /*environment*/) const override {
    return std::make_unique<HostPackages>(profile);
  }
};
using HostPackagePlugin = PackagesOpener<PackagePlugin, Packages>;
using OperatorPlugin = PackagesOpener<OperatorPackagePlugin, OperatorPackages>;

}  // namespace
}  // namespace kiln::host

KILN_PLUGIN(PackagePlugin, kiln::host::HostPackagePlugin);
KILN_PLUGIN(OperatorPackagePlugin, kiln::host::OperatorPlugin);
