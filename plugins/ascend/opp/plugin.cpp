// The plugin `opp`: the vendor's operator packages, with their manifests and their indexes of binaries.

#include "ascend/opp/manifest.h"
#include "ascend/opp/prebuilt.h"
#include "util/text.h"

namespace kiln::opp {
namespace {

bool is_bundle(const fs::path& file) {
  const std::string name = file.filename();
  return boost::starts_with(name, "lib") && boost::ends_with(name, "_compile_database.so");
}

class OppPackages final : public Packages {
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
    std::vector<fs::path> all = kernel_folders(environment_);
    all.insert(all.begin(), folders.begin(), folders.end());
    for (const fs::path& folder : all) {
      if (std::optional<std::string> binary = find_in_package(folder, query, profile_)) return binary;
    }
    return std::nullopt;
  }

  CallingConvention convention(const std::string& binary, std::uint64_t tiling_key) const override {
    return read_convention(binary, tiling_key, profile_);
  }

 private:
  const Profile& profile_;
  const Environment& environment_;
};

class Plugin final : public PackagePlugin {
 public:
  std::unique_ptr<Packages> open(const Profile& profile, const Environment& environment) const override {
    return std::make_unique<OppPackages>(profile, environment);
  }
};

}  // namespace
}  // namespace kiln::opp

KILN_PLUGIN(PackagePlugin, kiln::opp::Plugin);
