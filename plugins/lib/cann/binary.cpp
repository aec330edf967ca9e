#include "cann/binary.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "util/sha256.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

std::string needs(const std::string& what, const std::string& releases, const Toolkit& toolkit) {
  return what + " needs " + releases + ", but the toolkit is " + toolkit.summary();
}

void check_kernel(const Binary& kernel) {
  const Settings& settings = kernel.settings;
  const Chip& chip = kernel.target.chip;
  if (!util::is_c_identifier(kernel.name)) {
    kernel.refuse("its name starts its symbols, so it must consist of letters, digits and '_'");
  }
  if (const auto releases = kernel.target.release.missing(chip.values.at("since_release")))
    kernel.refuse(needs("Ascend C for " + chip.name, *releases, kernel.target.toolkit));
  if (settings.kernel_type) chip.type(settings.kernel_type);
  for (const DeclaredKey& key : settings.keys) {
    if (key.kernel_type) chip.type(key.kernel_type);
  }
  for (const Value& header : settings.tiling_header.items()) kernel.existing_file(header);
  if (settings.tiling_library) kernel.existing_file(settings.tiling_library);
  if (settings.static_shape) kernel.existing_file(settings.static_shape->tiling_data);
}

void check_package(const Binary& binary) {
  if (binary.operands.empty()) {
    binary.refuse("the runtime finds a packaged binary by its operands; declare 'inputs' and 'outputs'");
  }
  if (binary.is_static()) binary.refuse("a package holds binaries for any shape; remove 'static_shape'");
  if (binary.settings.op_type.find('_') != std::string::npos) {
    binary.refuse(
        "in a package an operator's type ends at the first '_'; set 'op_type' to one such as AddCustom");
  }
}

/// The runtime passes over such a value, and the kernel would then add to whatever the output held.
void warn_of_unusable_init_values(Binary& binary) {
  const std::vector<std::string> usable = binary.target.chip.values["init_value_dtypes"].texts();
  for (const Operand& output : binary.operands.outputs) {
    if (!output.init_value) continue;
    const std::string& dtype = output.init_value->dtype->name;
    if (std::find(usable.begin(), usable.end(), dtype) != usable.end()) continue;
    binary.warnings.push_back(
        "the runtime ignores an initial value of dtype " + dtype + ", so '" + output.name +
        "' will not be filled; give one of the same width, as in {dtype: int16, value: 0}");
  }
}

/// Stays the same when other combinations come and go. It has the 32 digits that the vendor's tools expect.
std::string hash_of(const Binary& binary) {
  constexpr std::size_t kDigits = 32;
  return util::sha256(binary.unit.name + " " + boost::join(binary.operands.macros(), " ")).substr(0, kDigits);
}

}  // namespace

void Target::require(std::string_view feature, const std::string& what, const Location& where) const {
  if (const auto releases = release_needed_for(feature))
    throw Error(ErrorKind::configuration, where, needs(what, *releases, toolkit));
}

Facts Target::release_facts() const {
  Facts facts{{{"release", release.name()}, {"release", release["generation"].text()}}};
  for (const std::string& name : release.names_so_far()) facts.conditions.emplace("since", name);
  return facts;
}

Binary::Binary(const Target& target, const Unit& unit)
    : target(target), unit(unit), settings(unit, target.environment), name(unit.name) {}

std::string Binary::output_name(const std::string& suffix) const {
  return (packaged() ? settings.op_file + "/" : "") + name + suffix;
}

Path Binary::existing_file(const Value& value) const {
  Path path = unit.locate(value);
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(unit.absolute(path), ignored)) {
    value.fail("there is no file " + unit.absolute(path));
  }
  return path;
}

void Binary::refuse(const std::string& reason) const {
  throw Error(ErrorKind::configuration, unit.where, "cannot build " + unit.name + ": " + reason);
}

void Binary::refuse_variants(const std::string& what) const {
  for (const char* key :
       {"tiling_keys", "static_shape", "inputs", "outputs", "tiling_header", "hccl_groups"}) {
    const Value& value = unit.settings[key];
    if (!value.items().empty()) value.fail("'" + value.key() + "' is for Ascend C kernels, not for " + what);
  }
}

std::vector<Binary> combinations_of(const Binary& kernel) {
  check_kernel(kernel);
  const Value& keys = kernel.unit.settings;
  std::vector<Operands> combinations =
      read_operands(keys["inputs"], keys["outputs"], kernel.target.tensor_types);
  std::vector<Binary> binaries;
  std::set<std::string> lookup_keys;
  for (Operands& operands : combinations) {
    if (kernel.packaged() && !lookup_keys.insert(operands.lookup_key()).second) continue;
    Binary& binary = binaries.emplace_back(kernel);
    binary.operands = std::move(operands);
    binary.has_siblings = combinations.size() > 1;
    warn_of_unusable_init_values(binary);
    if (binary.packaged()) {
      check_package(binary);
      binary.name = binary.settings.op_type;
    }
    if (binary.packaged() || binary.has_siblings) binary.name += "_" + hash_of(binary);
  }
  if (binaries.size() < combinations.size()) {
    binaries.front().warnings.push_back(
        "the runtime cannot tell apart combinations that differ only in optional operands, so the package "
        "has "
        "the first of each: " +
        std::to_string(binaries.size()) + " of " + std::to_string(combinations.size()));
  }
  return binaries;
}

std::string CannToolchain::summary() const {
  const std::string& note = target_.release.note();
  return target_.toolkit.summary() + (note.empty() ? "" : "; " + note);
}

CannRecipe::CannRecipe(Binary binary) : binary_(std::move(binary)) {
  const std::string& folder = binary_.target.environment["ASCENDC_BUILD_LOG_DIR"];
  if (!folder.empty())
    log_.emplace(folder + "/" + boost::to_lower_copy(binary_.target.chip.name) + "/" + binary_.name);
}

}  // namespace kiln::cann
