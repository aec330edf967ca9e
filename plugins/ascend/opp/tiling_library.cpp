// Runs an operator's own tiling function as the vendor's driver does: the operator's library registers it
// with libregister.so, and DoOpTilingForCompile there calls it by the operator's type.

#include <sys/utsname.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "ascend/opp/prebuilt.h"
#include "ascend/opp/tiling_call.h"
#include "cann/installed_library.h"
#include "util/sha256.h"

namespace kiln::opp {
namespace {

struct LibraryFile {
  fs::path path;
  bool registers_itself = false;  ///< When it is loaded, as libraries of the first generation do.
};

bool is_there(const fs::path& file) {
  std::error_code ignored;
  return fs::exists(file, ignored);
}

std::vector<LibraryFile> built_in_libraries(const fs::path& tbe) {
  utsname machine{};
  ::uname(&machine);
  const fs::path own = fs::path("lib/linux") / machine.machine;
  std::vector<LibraryFile> files;
  const auto add_first_of = [&](std::initializer_list<fs::path> names, bool registers_itself) {
    const auto found = std::find_if(names.begin(), names.end(),
                                    [&](const fs::path& name) { return is_there(tbe / "op_tiling" / name); });
    if (found != names.end()) files.push_back({tbe / "op_tiling" / *found, registers_itself});
    return found != names.end();
  };
  add_first_of({"liboptiling.so", own / "liboptiling.so"}, true);
  if (add_first_of({own / "libopmaster_rt.so", own / "libopmaster_rt2.0.so"}, false)) return files;

  std::vector<fs::path> hosts;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(tbe / "op_host" / own, ignored)) {
    if (entry.path().extension() == ".so") hosts.push_back(entry);
  }
  const auto rank = [](const fs::path& file) {
    return std::pair(file.filename() == "libophost_legacy.so", file);
  };
  std::sort(hosts.begin(), hosts.end(),
            [&](const fs::path& a, const fs::path& b) { return rank(a) < rank(b); });
  for (const fs::path& file : hosts) files.push_back({file});
  return files;
}

/// Of the package whose binaries are in `kernel_folder`, in the order in which the driver loads them.
std::vector<LibraryFile> libraries_of(const fs::path& kernel_folder) {
  const fs::path tbe = kernel_folder.parent_path();
  if (tbe.parent_path().parent_path().parent_path().filename() == "built-in") return built_in_libraries(tbe);
  const fs::path file = tbe / "op_tiling/liboptiling.so";
  return is_there(file) ? std::vector<LibraryFile>{{file}} : std::vector<LibraryFile>();
}

/// Empty if the binary lies in no package.
fs::path kernel_folder_of(const fs::path& binary) {
  for (fs::path folder = binary.lexically_normal(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (folder.filename() == "kernel" && folder.parent_path().filename() == "tbe") return folder;
  }
  return {};
}

/// What kiln has registered with one libregister.so. That keeps one function for each operator type for the
/// life of the process, so this record is the process's too.
class Registry {
 public:
  static Registry& of(const cann::InstalledLibrary& library) {
    static std::mutex mutex;
    static std::map<void*, Registry> registries;
    const std::lock_guard lock(mutex);
    return registries[library.library.handle()];
  }

  /// Returns the loader's words if it fails.
  std::string load(const LibraryFile& file, const cann::InstalledLibrary& registrar) {
    using Register = std::uint32_t(const char*);
    constexpr const char* kRegister = "TbeLoadSoAndSaveToRegistry";
    std::error_code ignored;
    const fs::path real = fs::weakly_canonical(file.path, ignored);
    const fs::file_time_type written = fs::last_write_time(real, ignored);
    if (const auto known = loaded_.find(real); known != loaded_.end())
      return known->second == written
                 ? ""
                 : file.path.string() + " has changed since it was loaded; restart the program";
    const util::SharedLibrary library(file.path, RTLD_NODELETE);
    if (!library) return library.error();
    if (!file.registers_itself) {
      auto* save = reinterpret_cast<Register*>(library.find(kRegister));
      if (save == nullptr) save = registrar.find<Register>(kRegister);
      if (save == nullptr) return registrar.file + " has no " + kRegister;
      // As in the driver, the status is not read: a library that did not register fails the first call.
      save(file.path.c_str());
    }
    loaded_.emplace(real, written);
    return {};
  }

  std::mutex mutex;
  std::map<std::string, std::string> sources;  ///< Where the function of each type that was used comes from.
  bool has_installed_packages = false;

 private:
  std::map<fs::path, fs::file_time_type> loaded_;
};

class OperatorLibrary final : public TilingLibrary {
 public:
  OperatorLibrary(TilingPlugin::Request request, std::vector<LibraryFile> files, bool is_installed,
                  const Profile& profile, const Environment& environment)
      : request_(std::move(request)),
        files_(std::move(files)),
        is_installed_(is_installed),
        profile_(profile),
        environment_(environment) {
    if (request_.binary.empty()) return;
    support_ = read_sidecar(request_.binary)["supportInfo"];
    compile_info_ = compile_info_of(request_.binary);
  }

  Tiling tile(const PrebuiltQuery& query) const override {
    const TilingCall call(query, support_, profile_.values());
    const Loaded& loaded = load();
    // The tiling data come back in hexadecimal.
    constexpr std::size_t kRoom = 2 * kLargestTilingData + (64 << 10);
    const std::unique_ptr<char[]> run_info(new char[kRoom]);
    run_info[0] = '\0';
    const std::lock_guard lock(loaded.registry->mutex);
    const char* status =
        loaded.function(request_.op_type.c_str(), compile_info_.c_str(), util::sha256(compile_info_).c_str(),
                        call.inputs.c_str(), call.outputs.c_str(), call.attributes.c_str(), run_info.get(),
                        kRoom, nullptr, call.extra.c_str());
    return read_tiling_result(request_.op_type, status != nullptr ? status : "", run_info.get());
  }

 private:
  using Function = const char*(const char* op_type, const char* compile_info, const char* compile_info_hash,
                               const char* inputs, const char* outputs, const char* attributes,
                               char* run_info, std::size_t run_info_size, std::uint64_t* times,
                               const char* extra);
  struct Loaded {
    Registry* registry = nullptr;
    Function* function = nullptr;
  };

  /// Not before the first call, as a caller with a tiling of its own needs none of these libraries.
  const Loaded& load() const {
    const std::lock_guard lock(mutex_);
    if (loaded_.function != nullptr) return loaded_;
    const cann::InstalledLibrary registrar({"libregister.so"}, environment_);
    registrar.require("libregister.so, which calls the tiling function of " + request_.op_type);
    auto* const function = registrar.find<Function>("DoOpTilingForCompile");
    if (function == nullptr)
      throw Error(ErrorKind::toolchain, registrar.file + " has no DoOpTilingForCompile");
    Registry& registry = Registry::of(registrar);
    const std::lock_guard registry_lock(registry.mutex);
    name_the_chip();
    register_with(registry, registrar);
    return loaded_ = {&registry, function};
  }

  /// A tiling function asks the runtime for the chip's cores and memory. The driver ignores a failure too.
  void name_the_chip() const {
    if (request_.chip.empty()) return;
    const cann::InstalledLibrary runtime({"libruntime.so"}, environment_);
    if (auto* const set = runtime.find<int(const char*)>("rtSetSocVersion")) set(request_.chip.c_str());
  }

  void register_with(Registry& registry, const cann::InstalledLibrary& registrar) const {
    const std::string installed = "the installed packages";
    std::error_code ignored;
    const std::string source =
        is_installed_ ? installed : fs::weakly_canonical(files_[0].path, ignored).string();
    const std::vector<fs::path> folders = kernel_folders(environment_);
    const auto has_type = [&](const fs::path& folder) {
      return !libraries_of(folder).empty() && package_has(folder, request_.op_type, profile_);
    };
    std::string earlier = source;
    if (const auto known = registry.sources.find(request_.op_type); known != registry.sources.end()) {
      earlier = known->second;
    } else if (!is_installed_ && registry.has_installed_packages &&
               std::any_of(folders.begin(), folders.end(), has_type)) {
      earlier = installed;
    }
    if (earlier != source) {
      throw Error(ErrorKind::configuration, "cannot take the tiling function of " + request_.op_type +
                                                " from " + source + ": this process has one from " + earlier +
                                                ", and libregister.so keeps the first");
    }
    // The first library to register a type wins, so installed packages are loaded together and by priority.
    for (const fs::path& folder : is_installed_ ? folders : std::vector<fs::path>()) {
      for (const LibraryFile& file : libraries_of(folder)) registry.load(file, registrar);
      registry.has_installed_packages = true;
    }
    for (const LibraryFile& file : files_) {
      if (const std::string failure = registry.load(file, registrar); !failure.empty())
        throw Error(ErrorKind::io, "cannot load the tiling library of " + request_.op_type + ": " + failure);
    }
    registry.sources.emplace(request_.op_type, source);
  }

  const TilingPlugin::Request request_;
  const std::vector<LibraryFile> files_;
  const bool is_installed_;
  const Profile& profile_;
  const Environment& environment_;
  Value support_;
  std::string compile_info_ = "{}";
  mutable std::mutex mutex_;
  mutable Loaded loaded_;
};

class OppTilingPlugin final : public TilingPlugin {
 public:
  /// A prebuilt binary was made for its own package's library, so that comes before a declared one.
  std::unique_ptr<TilingLibrary> open(const Request& request, const Profile& profile,
                                      const Environment& environment) const override {
    const fs::path folder = kernel_folder_of(request.binary);
    std::vector<LibraryFile> files = folder.empty() ? std::vector<LibraryFile>() : libraries_of(folder);
    const std::vector<fs::path> installed = kernel_folders(environment);
    const bool is_installed =
        !files.empty() && std::any_of(installed.begin(), installed.end(), [&](const fs::path& other) {
          std::error_code ignored;
          return fs::equivalent(folder, other, ignored);
        });
    if (files.empty() && !request.library.empty()) files.push_back({request.library});
    if (files.empty()) return nullptr;
    return std::make_unique<OperatorLibrary>(request, std::move(files), is_installed, profile, environment);
  }
};

}  // namespace
}  // namespace kiln::opp

KILN_PLUGIN(TilingPlugin, kiln::opp::OppTilingPlugin);
