#pragma once

// Shows all that crosses the plugin boundary as text: values, sizes and the offset of each field. It is
// compiled against the released headers and against today's, and the two texts must be equal.

#include <boost/preprocessor.hpp>
#include <sstream>
#include <tuple>
#include <type_traits>

#include "kiln/device_probe.h"
#include "kiln/package_plugin.h"
#include "kiln/project_importer.h"
#include "kiln/remote_storage.h"
#include "kiln/runtime_plugin.h"
#include "kiln/toolchain.h"

namespace kiln::compat {

#define KILN_MEMBER(unused, object, name) object.name

/// Lists the fields of `Type`. The binding stops compiling if it gains one, even one that fits into padding.
#define KILN_FIELDS(Type, ...)                                                                \
  inline auto fields_of(const Type& object) {                                                 \
    [[maybe_unused]] const auto& [__VA_ARGS__] = object;                                      \
    return std::tie(BOOST_PP_SEQ_ENUM(                                                        \
        BOOST_PP_SEQ_TRANSFORM(KILN_MEMBER, object, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__)))); \
  }

KILN_FIELDS(Arg, kind, text, path, origin)
KILN_FIELDS(Argument, kind, word, host, size)
KILN_FIELDS(BinarySource, name, file, bytes, kind)
KILN_FIELDS(CallingConvention, entry, kind, sync_address_first, passes_absent_operands, passes_tiling,
            status_size)
KILN_FIELDS(Environment, variables)
KILN_FIELDS(Facts, conditions, variables)
KILN_FIELDS(Finding, level, text, cure)
KILN_FIELDS(Job, variant, program, args, dependencies, extra_inputs, environment, prefix)
KILN_FIELDS(KernelManifest::Place, work_folder, type_paths)
KILN_FIELDS(Location, file, line, column)
KILN_FIELDS(Operator, type, inputs, outputs, attributes, name, path, engine, generalize, refresh_shapes,
            tiling_key, tiling_data, blocks, workspace, cancellation)
KILN_FIELDS(Path, root, name)
KILN_FIELDS(Prefix, source, header, variant_macros, variants, preamble, compiler_is_untried)
KILN_FIELDS(ProjectImporter::Draft, text, kernels, doubts)
KILN_FIELDS(RemoteStorage::Address, scheme, location, user, password, ca_file, timeout)
KILN_FIELDS(RemoteStorage::Object, name, bytes)
KILN_FIELDS(Specialization, entry, tiling_key, arguments, options, super_kernel, super_kernel_options)
KILN_FIELDS(Task, variant, inputs, parameters, output, run, output_is_text)
KILN_FIELDS(Tensor, dtype, shape, data, format, on_host, size)
KILN_FIELDS(ToolchainPlugin::Setting, name, check)
KILN_FIELDS(Unit, name, entry, source, options, sanitizer, prefix_header, settings, layout, where, locate,
            absolute)

#undef KILN_MEMBER
#undef KILN_FIELDS

template <typename T, typename = void>
inline constexpr bool kHasFields = false;
template <typename T>
inline constexpr bool kHasFields<T, std::void_t<decltype(fields_of(std::declval<T>()))>> = true;

class Shown {
 public:
  template <typename... T>
  explicit Shown(const T&... values) {
    ((add(values), text_ << ' '), ...);
  }

  std::string text() const { return text_.str(); }

 private:
  template <typename T>
  void add(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      text_ << static_cast<int>(value);
    } else if constexpr (std::is_scalar_v<T> || std::is_convertible_v<T, std::string_view>) {
      text_ << value;
    } else if constexpr (kHasFields<T>) {
      text_ << sizeof(T) << '{';
      std::apply([&](const auto&... fields) { (add_field(&value, fields), ...); }, fields_of(value));
      text_ << '}';
    } else {
      text_ << '[';
      for (const auto& item : value) text_ << Shown(item).text();
      text_ << ']';
    }
  }

  template <typename T>
  void add_field(const void* owner, const T& field) {
    text_ << '@' << reinterpret_cast<const char*>(&field) - static_cast<const char*>(owner) << '='
          << Shown(field).text();
  }

  template <typename Pointer>
  void add_pointee(const Pointer& pointer) {
    text_ << (pointer ? Shown(*pointer).text() : "none");
  }

  template <typename A, typename B>
  void add(const std::pair<A, B>& pair) {
    text_ << Shown(pair.first, pair.second).text();
  }
  template <typename T>
  void add(const std::optional<T>& value) {
    add_pointee(value);
  }
  template <typename T>
  void add(const std::shared_ptr<T>& value) {
    add_pointee(value);
  }
  template <typename T>
  void add(const std::function<T>& function) {
    add(static_cast<bool>(function));
  }
  void add(std::chrono::milliseconds time) { add(time.count()); }
  void add(const Cancellation& cancellation) { add(cancellation.requested()); }

  void add(const PrebuiltQuery& query) {
    const auto& [op, kernel, deterministic, mode] = query;
    text_ << Shown(op, kernel).text();
    add_field(&query, deterministic);
    add_field(&query, mode);
  }

  void add(const Value& value) {
    text_ << Shown(value.type(), value.key(), value.key_location(), value.where()).text();
    if (value.type() == Value::Type::scalar) add(value.text());
    if (value.type() == Value::Type::list) add(value.items());
    if (value.type() == Value::Type::map) add(value.fields());
  }

  void add(const Error& error) {
    text_ << Shown(error.what(), error.kind(), error.where(), error.output(), error.command()).text();
  }

  std::ostringstream text_;
};

template <typename... T>
std::string show(const T&... values) {
  return Shown(values...).text();
}

/// The number of each released enumerator.
inline std::string show_enumerators() {
  using A = Arg::Kind;
  using B = BinaryKind;
  using D = Dependencies;
  using E = ErrorKind;
  using K = Argument::Kind;
  using L = Finding::Level;
  using O = OperatorEngine;
  using V = Value::Type;
  return show("Arg", A::literal, A::source, A::input, A::output, A::text_output, A::search_folder) +
         show("Argument", K::word, K::host_input, K::host_output, K::sync_address) +
         show("BinaryKind", B::kernel, B::cube_kernel, B::vector_kernel, B::cpu_builtin, B::cpu_custom) +
         show("Dependencies", D::declared, D::compiler, D::preprocessor, D::linker, D::unknown) +
         show("ErrorKind", E::configuration, E::toolchain, E::source, E::missing_header, E::link, E::backend,
              E::crash, E::killed, E::timeout, E::cancelled, E::io) +
         show("Finding", L::ok, L::warning, L::error) + show("OperatorEngine", O::any, O::core, O::vector) +
         show("Root", Root::none, Root::project, Root::toolkit, Root::work, Root::checkout) +
         show("Stage", Stage::discover, Stage::generate, Stage::compile, Stage::merge, Stage::link,
              Stage::describe) +
         show("Value", V::null, V::scalar, V::list, V::map);
}

inline Location place(const std::string& file, int line) {
  return {std::make_shared<const std::string>(file), line, line + 1};
}

}  // namespace kiln::compat
