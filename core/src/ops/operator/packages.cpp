#include "ops/operator/packages.h"

#include "ops/operator/tensors.h"

namespace kiln {
namespace {

/// A plugin that knows no lists, initial values or launch attributes.
class PlainPackages final : public OperatorPackages {
 public:
  explicit PlainPackages(std::unique_ptr<const Packages> packages) : packages_(std::move(packages)) {}

  PrebuiltMatch match(const PrebuiltQuery& query, const std::string& binary_key,
                      const std::vector<std::string>& folders) const override {
    if (!binary_key.empty()) refuse(query.op, "this SoC's packages cannot be searched by a binary_key");
    const Operator op = without_lists(query.op);
    return {
        packages_->find_prebuilt({op, query.kernel, query.deterministic, query.mode}, folders).value_or("")};
  }

  OperatorConvention convention(const PrebuiltQuery& query, const std::string& binary,
                                std::uint64_t tiling_key) const override {
    using Passing = OperatorConvention::Passing;
    OperatorConvention convention{packages_->convention(binary, tiling_key)};
    for (const Tensor* operand : operands_of(query.op)) {
      const bool is_passed = !operand->dtype.empty() || convention.passes_absent_operands;
      convention.operands.push_back({is_passed ? Passing::address : Passing::nothing});
    }
    return convention;
  }

 private:
  const std::unique_ptr<const Packages> packages_;
};

}  // namespace

std::unique_ptr<const OperatorPackages> open_operator_packages(const Platform& platform) {
  const Environment& environment = platform.engine->environment();
  if (const auto* plugin = platform.find_plugin<OperatorPackagePlugin>("packages"))
    return plugin->open(platform.profile, environment);
  return std::make_unique<PlainPackages>(
      platform.plugin<PackagePlugin>("packages").open(platform.profile, environment));
}

}  // namespace kiln
