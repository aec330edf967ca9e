// The runtime through the C API.

#include <dlfcn.h>

#include "host_fixture.h"
#include "kiln/c_runtime.h"

namespace kiln::test {
namespace {

/// A session and a project through the C API.
struct CHandles {
  explicit CHandles(const fs::path& root) {
    const std::string cache = root / "cache";
    const kiln_session_options options{sizeof options, cache.c_str()};
    EXPECT_EQ(
        kiln_session_create(&options, &session, nullptr) + kiln_project_load(root.c_str(), &project, nullptr),
        0);
  }
  ~CHandles() {
    kiln_project_free(project);
    kiln_session_free(session);
  }

  kiln_session* session = nullptr;
  kiln_project* project = nullptr;
};

TEST_F(Host, CApiSpecializesLoadsAndLaunches) {
  const CHandles c(root);
  kiln_specializer* specializer = nullptr;
  ASSERT_EQ(kiln_specializer_create(c.session, "host", &specializer, nullptr), KILN_OK);
  ASSERT_EQ(kiln_specializer_add_project(specializer, c.project, nullptr, nullptr), KILN_OK);
  EXPECT_EQ(kiln_specializer_add_manifest(specializer, "m.json", nullptr), KILN_ERROR_CONFIGURATION);
  long words[] = {0, 5, 7};
  const void* arguments[] = {nullptr, nullptr, words + 2};
  const std::uint64_t sizes[] = {8, 8, 8};
  const kiln_specialize_request good{"Scale", "Scale_10", 3, arguments, sizes};
  const auto code = [&](const std::function<void(kiln_specialize_request&)>& edit) {
    kiln_specialize_request request = good;
    edit(request);
    return kiln_specialize(specializer, &request, path("k.so").c_str(), nullptr);
  };
  const char* null = nullptr;
  EXPECT_EQ(code([](auto& r) { r.reserved[255] = 1; }), 176001);
  EXPECT_EQ(code([](auto& r) { r.entry = nullptr; }), 176001);
  EXPECT_EQ(code([](auto& r) { r.argument_sizes = nullptr; }), 176001);
  EXPECT_EQ(code([](auto& r) { r.options = {nullptr, 1}; }), 176001);
  EXPECT_EQ(code([&](auto& r) { r.options = {&null, SIZE_MAX}; }), 176001);
  EXPECT_EQ(code([&](auto& r) { r.options = {&null, 1}; }), 176002);
  EXPECT_EQ(kiln_specialize(specializer, nullptr, "k.so", nullptr), 176001);
  ASSERT_EQ(code([](auto&) {}), 0);
  kiln_specializer_free(specializer);

  std::string image = read("k.so");
  const kiln_provider provider = [](const char*, kiln_bytes* bytes, void* text) {
    *bytes = {static_cast<std::string*>(text)->data(), static_cast<std::string*>(text)->size()};
  };
  kiln_registry* registry = nullptr;
  kiln_binary* binary = nullptr;
  kiln_binary_function* function = nullptr;
  kiln_error* error = nullptr;
  const kiln_binary_source source{sizeof source, "k"};
  ASSERT_EQ(kiln_registry_create(c.session, "host", provider, &image, &registry, nullptr), KILN_OK);
  ASSERT_EQ(kiln_registry_load(registry, &source, &binary, nullptr), KILN_OK);
  EXPECT_EQ(kiln_binary_find(binary, "Scale_1", nullptr, &function, &error), KILN_ERROR_IO);
  EXPECT_THAT(kiln_error_message(error), HasSubstr("'Scale_1' in k"));
  EXPECT_EQ(kiln_error_status(error), KILN_ERROR_IO);
  ASSERT_EQ(kiln_binary_find(binary, "Scale_10", nullptr, &function, nullptr), KILN_OK);
  EXPECT_STREQ(kiln_binary_name(binary), "k");
  EXPECT_EQ(::dlsym(kiln_binary_handle(binary), "Scale_10"), kiln_binary_function_handle(function));
  int has_handles = 0;
  EXPECT_EQ(kiln_registry_has_handles(registry, &has_handles, nullptr), KILN_OK);
  EXPECT_EQ(has_handles, 1);
  EXPECT_EQ(kiln_registry_unload(registry, nullptr, nullptr), KILN_OK);
  kiln_error_free(error);
  kiln_binary_free(binary);
  kiln_registry_free(registry);
  kiln_argument launch[] = {
      {KILN_ARGUMENT_HOST_OUTPUT, 0, words, 8}, {KILN_ARGUMENT_HOST_INPUT, 0, words + 1, 8}, {}};
  EXPECT_EQ(kiln_launch(function, launch, 3, 1, nullptr, nullptr), KILN_OK);
  EXPECT_EQ(words[0], 75);
  launch[2].reserved[1] = 1;
  EXPECT_EQ(kiln_launch(function, launch, 3, 1, nullptr, nullptr), KILN_ERROR_CONFIGURATION);
  kiln_binary_function_free(function);
}

TEST_F(Operators, CApiCompilesAndExecutes) {
  const CHandles c(root);
  kiln_operator_compiler* own = nullptr;
  ASSERT_EQ(kiln_operator_compiler_create(c.session, "host", &own, nullptr), KILN_OK);
  ASSERT_EQ(kiln_operator_compiler_add_project(own, c.project, nullptr), KILN_OK);
  EXPECT_EQ(kiln_operator_compiler_set_option(own, "11", "2", nullptr), KILN_ERROR_CONFIGURATION);
  EXPECT_EQ(kiln_operator_compiler_set_option(own, "11", "1", nullptr), KILN_OK);
  char* text = nullptr;
  ASSERT_EQ(kiln_operator_compiler_get_option(own, "op_deterministic", &text, nullptr), KILN_OK);
  EXPECT_STREQ(text, "1");
  kiln_text_free(text);

  double y[3] = {};
  const kiln_tensor inputs[] = {{"float32", nullptr, 1, {4}, &x}, {}};
  kiln_tensor output{"double", nullptr, 1, {-1}, y};
  const kiln_pair attributes[] = {{"gain", "2"}, {"axes", "1"}, {"axes", "5"}, {"label", "AB"}};
  kiln_operator call{sizeof call, "Probe", inputs, 2, &output, 1, {attributes, 4}};
  kiln_compiled_operator* compiled = nullptr;
  ASSERT_EQ(kiln_operator_compile(own, &call, &compiled, nullptr), KILN_OK);
  EXPECT_STREQ(kiln_compiled_operator_entry(compiled), "Probe_0");
  EXPECT_GT(kiln_compiled_operator_binary(compiled).size, 0U);
  EXPECT_STREQ(kiln_compiled_operator_prebuilt(compiled), "");
  kiln_compiled_operator_free(compiled);
  ASSERT_EQ(kiln_operator_dump_plan(own, &call, KILN_PLAN_DOT, &text, nullptr), KILN_OK);
  EXPECT_THAT(text, HasSubstr("digraph"));
  kiln_text_free(text);
  call.refresh_shapes = 1;
  ASSERT_EQ(kiln_operator_execute(own, &call, nullptr, nullptr), KILN_OK);
  EXPECT_THAT(y, ElementsAre(24, 0, 1));
  EXPECT_EQ(output.rank, 2U);
  EXPECT_EQ(output.shape[0], 5);
  output.reserved[3] = 1;
  EXPECT_EQ(kiln_operator_execute(own, &call, nullptr, nullptr), KILN_ERROR_CONFIGURATION);
  kiln_operator_compiler_free(own);
}

TEST_F(Operators, CApiFindsPrebuiltBinariesAndSeesEdits) {
  build("host");
  const CHandles c(root);
  kiln_operator_compiler* own = nullptr;
  ASSERT_EQ(kiln_operator_compiler_create(c.session, "host", &own, nullptr), KILN_OK);
  ASSERT_EQ(kiln_operator_compiler_add_project(own, c.project, nullptr), KILN_OK);
  const kiln_tensor inputs[] = {{"float32", nullptr, 1, {4}, &x}, {}};
  kiln_tensor output{"double", nullptr, 1, {3}};
  const kiln_pair attributes[] = {{"gain", "2"}, {"axes", nullptr}, {"label", "AB"}};
  const kiln_operator call{sizeof call, "Probe", inputs, 2, &output, 1, {attributes, 3}};
  const auto compile = [&]() -> std::string {
    kiln_compiled_operator* compiled = nullptr;
    if (kiln_operator_compile(own, &call, &compiled, nullptr) != KILN_OK) return "failed";
    std::string kind = kiln_compiled_operator_static_shape(compiled) != 0
                           ? "static"
                           : kiln_compiled_operator_prebuilt(compiled);
    kiln_compiled_operator_free(compiled);
    return kind;
  };
  EXPECT_EQ(compile(), "static");
  write("probe.cpp", "#error edited");
  ASSERT_EQ(kiln_operator_compiler_refresh(own, nullptr), KILN_OK);
  EXPECT_EQ(compile(), "failed");
  ASSERT_EQ(kiln_operator_compiler_add_prebuilt(own, path("out").c_str(), nullptr), KILN_OK);
  ASSERT_EQ(kiln_operator_compiler_set_option(own, "op_jit_compile", "disable", nullptr), KILN_OK);
  EXPECT_EQ(compile(), path("out/host/Probe_float32_float32_double.so"));
  kiln_operator_compiler_free(own);
}

}  // namespace
}  // namespace kiln::test
