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

/// As tile_sums does. The attribute `fault` makes it misbehave.
void tile_sums_in_c(const kiln_operator* op, kiln_tiling_result* result, void* calls) {
  ++*static_cast<int*>(calls);
  const std::string fault = op->attributes.count != 0 ? op->attributes.items[0].value : "";
  if (fault == "fail") return kiln_tiling_result_fail(result, "no such thing");
  if (fault == "silent") return;
  const auto* xs = static_cast<const kiln_tensor*>(op->inputs[0].data);
  auto* ys = static_cast<kiln_tensor*>(op->outputs[0].data);
  for (std::size_t i = 0; i < op->outputs[0].size; ++i) {
    ys[i].rank = 1;
    ys[i].shape[0] = xs[i].shape[0];
  }
  const auto count = static_cast<std::int64_t>(op->inputs[0].size);
  const kiln_pair attribute{"schedule_mode", "1"};
  const kiln_tiling tiling{
      fault == "unsound" ? 1 : sizeof tiling, 2, {&count, sizeof count}, 3, 64, {&attribute, 1}};
  kiln_tiling_result_set(result, &tiling);
}

TEST_F(Tilings, CApiRegistersAFunctionAndPassesLists) {
  const CHandles c(root);
  kiln_operator_compiler* own = nullptr;
  int calls = 0;
  ASSERT_EQ(kiln_operator_compiler_create(c.session, "host", &own, nullptr), KILN_OK);
  ASSERT_EQ(kiln_operator_compiler_add_project(own, c.project, nullptr), KILN_OK);
  ASSERT_EQ(kiln_operator_compiler_add_tiling(own, "Sums", tile_sums_in_c, &calls, nullptr), KILN_OK);
  kiln_tensor inputs[] = {{"int32", nullptr, 2, {2, 2}, a}, {"DT_INT32", nullptr, 2, {1, 3}, b}};
  kiln_tensor outputs[] = {{"int32", nullptr, 1, {-1}, sums_a}, {"int32", nullptr, 1, {-2}, sums_b}};
  const kiln_tensor input_list{KILN_TENSOR_LIST, nullptr, 0, {}, inputs, 0, 2};
  kiln_tensor output_list{KILN_TENSOR_LIST, nullptr, 0, {}, outputs, 0, 2};
  kiln_operator call{sizeof call, "Sums", &input_list, 1, &output_list, 1};

  kiln_tiling_result* result = nullptr;
  ASSERT_EQ(kiln_operator_tile(own, &call, &result, nullptr), KILN_OK);
  const kiln_tiling& tiling = *kiln_tiling_result_get(result);
  EXPECT_THAT((std::vector<std::size_t>{tiling.key, tiling.data.size, tiling.blocks, tiling.workspace_size}),
              ElementsAre(2, 8, 3, 64));
  EXPECT_STREQ(tiling.launch_attributes.items[0].name, "schedule_mode");
  EXPECT_EQ(outputs[0].shape[0], 2);
  kiln_tiling_result_free(result);

  outputs[1].shape[0] = -1;
  ASSERT_EQ(kiln_operator_execute(own, &call, nullptr, nullptr), KILN_OK);
  EXPECT_THAT(sums_a, ElementsAre(203, 207));
  EXPECT_THAT(sums_b, ElementsAre(218, 0));
  EXPECT_EQ(outputs[1].shape[0], 1);
  EXPECT_EQ(calls, 2);

  const auto why = [&](const char* fault) {
    const kiln_pair attribute{"fault", fault};
    call.attributes = {&attribute, 1};
    kiln_error* error = nullptr;
    EXPECT_EQ(kiln_operator_execute(own, &call, nullptr, &error), KILN_ERROR_CONFIGURATION);
    std::string text = kiln_error_message(error);
    kiln_error_free(error);
    return text;
  };
  EXPECT_EQ(why("fail"), "Sums: its tiling function failed: no such thing");
  EXPECT_THAT(why("silent"), HasSubstr("called neither"));
  EXPECT_THAT(why("unsound"), HasSubstr("struct_size is 1"));
  ASSERT_EQ(kiln_operator_compiler_add_tiling(own, "Sums", nullptr, nullptr, nullptr), KILN_OK);
  outputs[1].shape[0] = -1;
  EXPECT_THAT(why(""), HasSubstr("a shape is not known"));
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
