#include "cann/chip.h"

#include <algorithm>

#include "util/text.h"

namespace kiln::cann {
namespace {

Core read_core(const Value& name) {
  return static_cast<Core>(name.choice({"cube", "vec"}));
}

KernelType read_type(const Value& fields) {
  fields.expect_keys({"number", "meta", "cores", "ratio", "core_type", "unit", "magic", "mixed"});
  KernelType type;
  if (fields["number"]) {
    type.name = fields.key();
    type.number = fields["number"].number();
    type.cores.clear();
    for (const Value& core : fields.at("cores").items()) type.cores.push_back(read_core(core));
    const Value& ratio = fields.at("ratio");
    const std::size_t colon = ratio.text().find(':');
    type.cube_share =
        static_cast<std::uint16_t>(Value(ratio.text().substr(0, colon), ratio.where()).number());
    type.vector_share =
        static_cast<std::uint16_t>(Value(ratio.text().substr(colon + 1), ratio.where()).number());
  }
  type.mixed = fields["mixed"] && fields["mixed"].boolean();
  if (fields["meta"]) type.meta = static_cast<std::uint32_t>(fields["meta"].number());
  type.core_type = fields.at("core_type").text();
  if (fields["unit"]) type.unit = fields["unit"].text();
  type.magic = fields["magic"] ? fields["magic"].text() : "ELF";
  return type;
}

Tolerance read_tolerance(const Value& word) {
  return static_cast<Tolerance>(word.choice({"refuse", "warn", "ignore"}));
}

const Value& ascend_values(const Profile& profile) {
  if (profile.values()["kernel_types"]) return profile.values();
  throw Error(ErrorKind::configuration,
              "the SoC " + profile.soc() + " is no Ascend chip, so it cannot use a toolchain of CANN");
}

}  // namespace

std::string to_string(Core core) {
  return core == Core::cube ? "cube" : "vec";
}

Chip::Chip(const Profile& profile)
    : name(profile.soc()),
      values(ascend_values(profile)),
      untyped(read_type(values.at("untyped"))),
      other_types(read_tolerance(values.at("other_kernel_types"))),
      unknown_types(read_tolerance(values.at("unknown_kernel_types"))) {
  const Value& cores = values.at("cores");
  cores.expect_keys({"cube", "vec"});
  archs[Core::cube] = cores.at("cube").text();
  if (cores["vec"]) archs[Core::vec] = cores["vec"].text();
  for (const Value& fields : values.at("kernel_types").fields()) types.push_back(read_type(fields));
  for (const Value& accepted : values["accepted_kernel_types"].items()) {
    for (const Core core : type(accepted).cores) {
      if (archs.count(core) == 0) accepted.fail("this kernel type needs a vec core, which 'cores' lacks");
    }
  }
}

const KernelType* Chip::find_type(std::string_view type_name) const {
  type_name = util::without_prefix(type_name, "KERNEL_TYPE_");
  const auto found = std::find_if(types.begin(), types.end(),
                                  [&](const KernelType& type) { return same_key(type.name, type_name); });
  return found == types.end() ? nullptr : &*found;
}

const KernelType& Chip::type(const Value& type_name) const {
  if (const KernelType* found = find_type(type_name.text())) return *found;
  std::vector<std::string_view> names;
  names.reserve(types.size());
  for (const KernelType& known : types) names.push_back(known.name);
  type_name.fail("unknown kernel type '" + type_name.text() + "'" +
                 suggest(util::without_prefix(type_name.text(), "KERNEL_TYPE_"), names));
}

bool Chip::accepts(const KernelType& wanted) const {
  const Value::Range accepted = values["accepted_kernel_types"].items();
  return std::any_of(accepted.begin(), accepted.end(),
                     [&](const Value& type_name) { return same_key(type_name.text(), wanted.name); });
}

std::string Chip::accepted_types_text() const {
  const std::vector<std::string> names = values["accepted_kernel_types"].texts();
  return names.empty() ? "no kernel types" : boost::join(names, ", ");
}

std::string Chip::core_macro(Core core) const {
  std::string macro = "__" + boost::to_upper_copy(archs.at(core)) + "__";
  std::replace(macro.begin(), macro.end(), '-', '_');
  return macro;
}

}  // namespace kiln::cann
