#include "jit/request.h"

#include <array>
#include <cstring>

#include "project/kernel_keys.h"
#include "support/text.h"

namespace kiln {
namespace {

/// Gathers texts, each after its length, so that a usual request takes one pass of the hash.
class KeyBuffer {
 public:
  void add(std::size_t number) { put(static_cast<std::uint32_t>(number)); }

  void add(const std::string& text) {
    add(text.size());
    if (text.size() > kLongestCopied) return put(Digest::of(text));
    put(text.data(), text.size());
  }

  void add(const std::vector<std::string>& texts) {
    add(texts.size());
    for (const std::string& text : texts) add(text);
  }

  Digest digest() const { return Digest::of({bytes_.data(), size_}); }

 private:
  static constexpr std::size_t kLongestCopied = 512;

  template <typename T>
  void put(const T& value) {
    put(&value, sizeof value);
  }

  void put(const void* data, std::size_t size) {
    if (size > bytes_.size() - size_) fold();
    std::memcpy(bytes_.data() + size_, data, size);
    size_ += size;
  }

  /// Makes room by putting the digest of what is there in its place.
  void fold() {
    const Digest so_far = digest();
    std::memcpy(bytes_.data(), &so_far, sizeof so_far);
    size_ = sizeof so_far;
  }

  std::size_t size_ = 0;
  std::array<char, 4 * kLongestCopied> bytes_;
};

[[noreturn]] void refuse(const std::string& reason) {
  throw Error(ErrorKind::configuration, reason);
}

/// A tool's arguments end at a NUL, so it would be given less than was asked for.
Value whole(const std::string& text) {
  if (text.find('\0') != std::string::npos)
    refuse("'" + text.substr(0, text.find('\0')) + "' is followed by a NUL byte");
  return text;
}

Value list_of(const std::vector<std::string>& texts) {
  Value list = Value::empty(Value::Type::list);
  for (const std::string& text : texts) list.push_back(whole(text));
  return list;
}

const char* kernel_type_name(JitRequest::KernelType type) {
  constexpr std::array<const char*, 6> kNames = {"cube",    "vector",  "mix_1_0",
                                                 "mix_0_1", "mix_1_1", "mix_1_2"};
  const auto index = static_cast<std::size_t>(type);
  if (index >= kNames.size()) refuse("there is no kernel type " + std::to_string(static_cast<int>(type)));
  return kNames[index];
}

}  // namespace

Digest key_of(const JitRequest& request) {
  // Fails to compile when the request gains a field. Bundles are stored under this key, so a new field may
  // count only when it is not the default.
  const auto& [source, text, soc, entry, defines, folders, options, type, preset, toolchain] = request;
  KeyBuffer key;
  for (const std::string* field : {&source, &text, &soc, &entry, &preset, &toolchain}) key.add(*field);
  key.add(static_cast<std::size_t>(type));
  key.add(folders);
  key.add(options);
  for (const auto& [name, value] : defines) {
    key.add(name);
    key.add(value);
  }
  return key.digest();
}

Digest key_of(const JitRequest& request, const Linkage& linkage) {
  const auto& [exports, libraries] = linkage;
  if (exports.empty() && libraries.empty()) return key_of(request);
  KeyBuffer key;
  key.add(key_of(request).hex());
  key.add(exports);
  key.add(libraries);
  return key.digest();
}

std::vector<std::string> exports_of(const JitRequest& request, const Linkage& linkage) {
  return linkage.exports.empty() ? std::vector{request.entry} : linkage.exports;
}

std::string label_of(const JitRequest& request) {
  constexpr std::size_t kLongest = 200;
  std::vector<std::string> macros;
  for (const auto& [name, value] : request.defines) macros.push_back(name + "=" + value);
  std::string listed = join(macros, " ");
  if (listed.size() > kLongest) listed = listed.substr(0, kLongest) + "...";
  const std::string label = (request.source.empty() ? "<source text>" : request.source) +
                            (listed.empty() ? "" : " [" + listed + "]");
  return join(split(label, std::string_view("\0", 1)), "\\0");
}

Value checked_keys(const JitRequest& request, const Linkage& linkage) {
  if (request.source.empty() == request.source_text.empty())
    refuse("a request takes exactly one of 'source' and 'source_text'");
  for (const std::string* field : {&request.source, &request.soc, &request.preset, &request.toolchain})
    whole(*field);
  for (const std::string& name : linkage.exports) {
    if (name != kEverySymbol && !is_identifier(whole(name).text()))
      refuse("'" + name +
             "' cannot be exported; give the name of an extern \"C\" function or variable, or \"*\"");
  }
  for (const std::string& library : linkage.libraries) {
    if (whole(library).text().empty() || starts_with(library, "-"))
      refuse("'" + library + "' is no library; give a name, such as 'm' for -lm, or a file");
  }
  Value defines = Value::empty(Value::Type::map);
  for (const auto& [name, value] : request.defines) defines.set(whole(name).text(), whole(value));
  Value keys = Value::map({{"entry", whole(request.entry)},
                           {"defines", std::move(defines)},
                           {"include_dirs", list_of(request.include_dirs)},
                           {"options", list_of(request.options)},
                           {"kernel_type", kernel_type_name(request.kernel_type)}});
  check_core_keys(keys);
  return keys;
}

}  // namespace kiln
