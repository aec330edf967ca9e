// The two containers of manifests: a JSON file, and the vendor's lib*_compile_database.so.

#include <algorithm>

#include "ascend/opp/manifest.h"
#include "util/bytes.h"
#include "util/shared_library.h"

namespace kiln::opp {
namespace {

constexpr std::uint64_t kMostJson = 8 << 20;
constexpr std::uint64_t kMostPath = 4096;
constexpr std::uint64_t kMostFile = 256 << 20;
constexpr std::uint64_t kMostBytesInAll = 512 << 20;
constexpr std::uint64_t kMostFiles = 65536;
constexpr std::uint64_t kMostManifests = 4096;

template <typename T>
struct Span {
  const T* items;
  std::uint64_t count;
};

struct BundleFile {
  Span<char> name;
  Span<char> path;
  Span<char> data;
};

struct BundleManifest {
  Span<char> json;
  Span<BundleFile> files;
};

struct BundleExtension {
  std::uint32_t type;
  std::uint32_t version;
  std::uint64_t flags;
  Span<char> data;
};

struct Bundle {
  std::uint32_t magic;
  std::uint32_t abi;
  std::uint32_t size;
  std::uint32_t flags;
  Span<BundleManifest> manifests;
  Span<BundleExtension> extensions;
};

class Reader {
 public:
  explicit Reader(fs::path file) : file_(std::move(file)) {}

  Recording read_json() {
    const fs::path folder = file_.parent_path();
    Recording recording{parse_json(util::read_file(file_, kMostJson), file_), {}, folder};
    const std::string& resources = recording.manifest.at("resource_path").text();
    check_path(resources);
    for (const fs::path& file : files_below(folder / resources))
      add(recording, file.lexically_relative(folder), util::read_file(file, kMostFile));
    return recording;
  }

  std::vector<Recording> read_library() {
    const util::SharedLibrary library(fs::absolute(file_));
    if (!library) fail(library.error());
    const auto get = reinterpret_cast<const Bundle* (*)()>(library.find("AscendcGetCompileResourceBundle"));
    const Bundle* bundle = get != nullptr ? get() : nullptr;
    if (bundle == nullptr || bundle->magic != 0x41435253) fail("it holds no bundle of manifests");
    if (bundle->abi != 1 || bundle->size != sizeof(Bundle) || bundle->flags != 0)
      fail("its bundle has a layout that this kiln does not know");
    for (const BundleExtension& extension : copy(bundle->extensions, kMostManifests)) {
      if ((extension.flags & 1) != 0) fail("it needs the extension " + std::to_string(extension.type));
    }
    // It lies in kernel/jit/<soc>, and the sources in kernel/<soc>.
    const fs::path folder = file_.parent_path();
    const bool is_installed = folder.parent_path().filename() == "jit";
    const fs::path sources = is_installed ? folder.parent_path().parent_path() / folder.filename() : folder;
    std::vector<Recording> recordings;
    for (const BundleManifest& manifest : copy(bundle->manifests, kMostManifests)) {
      recordings.push_back({parse_json(text(manifest.json, kMostJson), file_), {}, sources});
      bytes_ = 0;
      for (const BundleFile& file : copy(manifest.files, kMostFiles))
        add(recordings.back(), text(file.path, kMostPath), text(file.data, kMostFile));
    }
    return recordings;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(ErrorKind::configuration, "cannot use " + file_.string() + ": " + cause);
  }

  template <typename T, typename Container = std::vector<T>>
  Container copy(const Span<T>& span, std::uint64_t limit) const {
    if (span.count > limit) fail("a list or text in it is past the limit of " + std::to_string(limit));
    if (span.items == nullptr && span.count != 0) fail("it has a null list or text that is not empty");
    return Container(span.items, span.items + span.count);
  }

  std::string text(const Span<char>& span, std::uint64_t limit) const {
    return copy<char, std::string>(span, limit);
  }

  void check_path(const fs::path& path) const {
    if (path.empty() || path.is_absolute() || std::find(path.begin(), path.end(), "..") != path.end())
      fail("the path '" + path.string() + "' does not stay inside the resource");
  }

  void add(Recording& recording, const fs::path& path, std::string contents) {
    check_path(path);
    bytes_ += contents.size();
    if (bytes_ > kMostBytesInAll || recording.files.size() == kMostFiles)
      fail("a manifest is past the limit of 512 MiB in 65536 files");
    if (!recording.files.emplace(path.lexically_normal(), std::move(contents)).second)
      fail("it has the file " + path.string() + " twice");
  }

  const fs::path file_;
  std::uint64_t bytes_ = 0;
};

}  // namespace

std::vector<Recording> read_recordings(const fs::path& file) {
  Reader reader(file);
  return file.extension() == ".so" ? reader.read_library() : std::vector{reader.read_json()};
}

}  // namespace kiln::opp
