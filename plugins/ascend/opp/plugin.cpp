// The plugin `opp`: the vendor's operator packages, with their manifests and their indexes of binaries.

#include "ascend/opp/convention.h"
#include "ascend/opp/manifest.h"
#include "ascend/opp/prebuilt.h"
#include "util/text.h"

namespace kiln::opp {
namespace {

bool is_bundle(const fs::path& file) {
  const std::string name = file.filename();
  return boost::starts_with(name, "lib") && boost::ends_with(name, "_compile_database.so");
}

class OppPackages final : public Packages, public OperatorPackages {
 public:
  OppPackages(const Profile& profile, const Environment& environment)
      : profile_(profile), environment_(environment) {}

  std::vector<std::string> installed_manifests() const override {
    std::vector<std::string> bundles;
    for (const fs::path& folder : kernel_folders(environment_)) {
      for (const fs::path& file : files_below(folder / "jit" / boost::to_lower_copy(profile_.soc()))) {
        if (is_bundle(file)) bundles.push_back(file);
      }
    }
    return bundles;
  }

  std::vector<std::shared_ptr<const KernelManifest>> read_manifests(const std::string& file) const override {
    std::vector<std::shared_ptr<const KernelManifest>> manifests;
    for (Recording& recording : read_recordings(file))
      manifests.push_back(open_manifest(std::move(recording), environment_));
    return manifests;
  }

  std::optional<std::string> find_prebuilt(const PrebuiltQuery& query,
                                           const std::vector<std::string>& folders) const override {
    const std::string binary = match(query, "", folders).binary;
    return binary.empty() ? std::nullopt : std::optional(binary);
  }

  PrebuiltMatch match(const PrebuiltQuery& query, const std::string& binary_key,
                      const std::vector<std::string>& folders) const override {
    std::vector<fs::path> all = kernel_folders(environment_);
    all.insert(all.begin(), folders.begin(), folders.end());
    PrebuiltMatch result;
    for (auto folder = all.begin(); folder != all.end() && result.binary.empty(); ++folder) {
      const PrebuiltMatch own = find_in_package(*folder, query, binary_key, profile_);
      result = {own.binary, result.reads_attributes || own.reads_attributes, result.refusal + own.refusal};
    }
    return result;
  }

  OperatorConvention convention(const PrebuiltQuery& query, const std::string& binary,
                                std::uint64_t tiling_key) const override {
    return read_operator_convention(query, binary, tiling_key, profile_);
  }

  CallingConvention convention(const std::string& binary, std::uint64_t tiling_key) const override {
    return read_convention(binary, tiling_key, profile_);
  }

 private:
  const Profile& profile_;
  const Environment& environment_;
};

template <typename Interface, typename Result>
class PackagesOpener final : public Interface {
 public:
  std::unique_ptr<Result> open(const Profile& profile, const Environment& environment) const override {
    return std::make_unique<OppPackages>(profile, environment);
  }
};
using Plugin = PackagesOpener<PackagePlugin, Packages>;
using OperatorPlugin = PackagesOpener<OperatorPackagePlugin, OperatorPackages>;

}  // namespace
}  // namespace kiln::opp

KILN_PLUGIN(PackagePlugin, kiln::opp::Plugin);
KILN_PLUGIN(OperatorPackagePlugin, kiln::opp::OperatorPlugin);
