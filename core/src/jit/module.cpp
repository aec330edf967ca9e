#include "jit/module.h"

#include <algorithm>

#include "support/text.h"

namespace kiln {

void* Module::Data::address_of(const std::string& name) const {
  // The loader would also answer with a symbol of a library that this one needs, such as libc's `step`.
  if (!library || (exports && !std::binary_search(exports->begin(), exports->end(), name))) return nullptr;
  return library->find(name);
}

void Module::Data::require(const std::string& name) const {
  if (library ? address_of(name) != nullptr
              : !exports || std::binary_search(exports->begin(), exports->end(), name))
    return;
  const std::string others =
      exports && !exports->empty() ? suggest(name, {exports->begin(), exports->end()}) : "";
  throw Error(ErrorKind::link, "the library has no symbol '" + name +
                                   "'; declare that function extern \"C\", and name it as the entry or among "
                                   "the exports" +
                                   others);
}

Kernel Module::symbol(const std::string& name) const {
  if (!data_->library)
    throw Error(ErrorKind::configuration, "the module was compiled but not loaded; ask for it with 'load'");
  data_->require(name);
  return Kernel(std::shared_ptr<void>(data_->library, data_->address_of(name)));
}

std::string_view Module::bytes() const {
  return data_->binary.bytes;
}

const std::string& Module::path() const {
  Data::Copies& copies = *data_->copies;
  const std::lock_guard lock(copies.mutex);
  if (copies.files.empty() || !is_file(copies.files.back())) {
    const std::string root = is_folder(data_->temporary_root) ? data_->temporary_root : "/tmp";
    std::string file =
        join_path(copies.folders.emplace_back(root).path(), data_->exports ? "module.so" : "module.o");
    write_file(file, data_->binary.bytes, 0500);
    copies.files.push_back(std::move(file));
  }
  return copies.files.back();
}

const std::vector<std::vector<std::string>>& Module::commands() const {
  return data_->binary.commands;
}

}  // namespace kiln
