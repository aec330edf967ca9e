#include <gmock/gmock.h>

#include <array>
#include <random>
#include <set>

#include "cann/scan/discovery.h"

namespace kiln::cann {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Text = const std::string&;

// What the toolkit's macros leave in the preprocessed text.
std::string is(Text key) {
  return "if ((g_tilingKey == (" + key + "))) {} ";
}
std::string list(Text a, Text b) {
  return "(g_tilingKey == (" + a + ") || g_tilingKey == (" + b + ")) \"TILING_KEY_LIST\";";
}
std::string feature(Text name, Text value) {
  return "auto __enable_feature_for_compile_" + name + " = " + value + ";";
}
std::string tiling(Text name, Text when) {
  return "auto __enable_custom_tiling " + name + " = " + when + ";";
}
std::string tpl(Text title, Text values) {
  return "@@ASCENDC_TPL_" + title + "@@ = {" + values + "},";
}
std::string group(Text selections) {
  return "@@{" + selections + "},";
}
std::string kernel(Text body) {
  return "# 1 \"op.cpp\"\nvoid op(char* x) {\n" + body + "}";
}

std::string template_kernel(Text declarations, Text groups, Text body = "") {
  return "# 1 \"op.cpp\"\n" + tpl("ARGS_DECL_Op", declarations) + ";\n" + tpl("LISTS", groups) +
         ";\ntemplate <int N> void op(char* x) {" + body + "}";
}

class Discover : public testing::Test {
 protected:
  Discover() {
    options.entry = "op";
    options.skipped_paths = {"tikcpp/tikcfw"};
    options.dtype_numbers = {{"DT_FLOAT", 0}, {"DT_FLOAT16", 1}, {"DT_BF16", 27}};
    options.format_numbers = {{"FORMAT_ND", 2}, {"FORMAT_FRACTAL_NZ", 29}};
    options.kernel_type_names = {{0, "AIV_ONLY"}, {6, "MIX_AIC_1_1"}, {7, "MIX_AIC_1_2"}};
  }

  /// Every result goes through its stored form, as in a build.
  Discovery scan(const std::vector<std::string>& passes) const {
    return discovery_from_text(to_text(discover(passes, options)));
  }

  /// Each key on one line, such as "3 AIV_ONLY Wide [1] [2] led by 1".
  std::vector<std::string> keys(Text source) const { return describe(scan({source})); }

  static std::vector<std::string> describe(const Discovery& found) {
    std::vector<std::string> lines;
    for (const TilingKey& key : found.keys) {
      std::string line = std::to_string(key.value);
      if (key.kernel_type) line += " " + key.kernel_type->name;
      if (!key.tiling_struct.empty()) line += " " + key.tiling_struct;
      for (Text argument : key.template_arguments) line += " [" + argument + "]";
      if (key.leader) line += " led by " + std::to_string(*key.leader);
      lines.push_back(line);
    }
    return lines;
  }

  std::string error(Text source) const {
    try {
      scan({source});
    } catch (const Error& failure) {
      return failure.what();
    }
    return "no error";
  }

  ScanOptions options;
};

TEST_F(Discover, KeepsKeysInFirstSeenOrder) {
  EXPECT_THAT(keys(kernel("")), ElementsAre("0"));
  EXPECT_THAT(keys(kernel("constexpr int k = 4;" + is("0x10") + is("\n(k) + 1") + is("16UL") + is("-1"))),
              ElementsAre("16", "5", "18446744073709551615"));
  EXPECT_THAT(keys(kernel("\"g_tilingKey == (1)\"; if (g_tilingKey == (2) * 3 || g_tilingKey >= (9)) {}")),
              ElementsAre("6"));
}

TEST_F(Discover, JoinsPassesAndListsEachDefaultTypeOnce) {
  const std::string types =
      feature("default", "KERNEL_TYPE_AICORE") + "\n" + feature("default", "KERNEL_TYPE_AIV_ONLY");
  const Discovery found = scan({kernel(types + is("1") + is("50")), kernel(types + is("1") + is("40"))});
  EXPECT_THAT(describe(found), ElementsAre("1", "50", "40"));
  ASSERT_EQ(found.default_kernel_types.size(), 2U);
  EXPECT_EQ(found.default_kernel_types[0].name, "AICORE");
  EXPECT_EQ(found.default_kernel_types[1].where.str(), "op.cpp:3");
}

TEST_F(Discover, SkipsTheToolkitButKnowsItsConstants) {
  const std::string source =
      "# 1 \"/tikcpp/tikcfw/op.cpp\"\n# 1 \"/any where/tikcpp/tikcfw/a.h\" 1\nconst int k = 3; void f() {" +
      is("9") + "AscendC::KfcServer s; }\n# 2 \"/tikcpp/tikcfw/op.cpp\" 2\nvoid op() {" + is("k") + "}";
  EXPECT_THAT(keys(source), ElementsAre("3"));
  EXPECT_FALSE(scan({source}).uses_kfc_server);
}

TEST_F(Discover, NamesAKeyThatItCannotEvaluateUnlessKeysAreDeclared) {
  const std::string source = kernel(is("pick(1)") + list("1", "2") + feature("7", "KERNEL_TYPE_AIC_ONLY") +
                                    tiling("A", "default") + tiling("B", "\"TILING_KEY_VAR > 5\""));
  EXPECT_THAT(error(source), HasSubstr("op.cpp:2: error: cannot evaluate the tiling key 'pick(1)'"));
  options.declared_keys = {7, 2};
  EXPECT_THAT(keys(source), ElementsAre("7 AIC_ONLY B", "2"));
}

TEST_F(Discover, ReadsTypesOfKeys) {
  EXPECT_THAT(keys(kernel("const int k = 2;" + feature("0x1", "KERNEL_TYPE_AIC_ONLY") +
                          feature("k + 1", "KERNEL_TYPE_AIV_ONLY") + feature("printf", "1") + is("1") +
                          is("2") + is("3"))),
              ElementsAre("1 AIC_ONLY", "2", "3 AIV_ONLY"));
  EXPECT_THAT(error(kernel(feature("1", "AIV"))), HasSubstr("op.cpp:2: error: 'AIV' is not a kernel type"));
  EXPECT_THAT(error(kernel(feature("kNone", "KERNEL_TYPE_AIV_ONLY"))),
              HasSubstr("'kNone' is not a known constant"));
}

TEST_F(Discover, GroupsKeyLists) {
  EXPECT_THAT(keys(kernel(list("10", "11") + is("20") + list("10", "11"))),
              ElementsAre("10", "11 led by 10", "20"));
  EXPECT_THAT(error(kernel(list("1", "2) || g_tilingKey == (3"))), HasSubstr("exactly two keys, but has 3"));
  EXPECT_THAT(error(kernel(list("1", "2") + is("2"))), HasSubstr("key 2 is also used at op.cpp:2"));
  EXPECT_THAT(error(kernel(list("1", "2") + tiling("A", "default") + tiling("B", "\"TILING_KEY_VAR == 2\""))),
              HasSubstr("must share one tiling struct"));
}

TEST_F(Discover, EvaluatesStructConditionsForEachKey) {
  const std::string start = is("1") + is("0x100000000") + tiling("ns::A", "default");
  EXPECT_EQ(scan({kernel(start)}).default_tiling_struct, "ns::A");
  EXPECT_THAT(keys(kernel(start + tiling("B<1>", "\"TILING_KEY_VAR \" \"== 1 << 32\""))),
              ElementsAre("1", "4294967296 B<1>"));
  EXPECT_THAT(error(kernel(start + tiling("B", "\"1\"") + tiling("C", "\"1\""))),
              HasSubstr("two tiling structs, 'B' and 'C'"));
  EXPECT_THAT(error(kernel(start + tiling("B", "\"TILING_KEY_VAR == BIG\""))),
              HasSubstr("'BIG' is not a known constant"));
  EXPECT_THAT(error(kernel(start + tiling("B", "default"))), HasSubstr("one default tiling struct"));
  EXPECT_THAT(error(kernel(start + tiling("B", "1"))), HasSubstr("as a string"));
  EXPECT_THAT(error(kernel(tiling("B", "\"1\""))), HasSubstr("add REGISTER_TILING_DEFAULT"));
}

TEST_F(Discover, ReadsHints) {
  const Discovery plain = scan({kernel("void SyncAll(); SyncAll(a, b); KfcServer s;")});
  EXPECT_FALSE(plain.uses_hard_sync || plain.uses_kfc_server || plain.deterministic ||
               plain.no_registered_tiling);
  EXPECT_TRUE(scan({kernel("SyncAll();")}).uses_hard_sync);
  EXPECT_TRUE(scan({kernel("AscendC::SyncAll<false>();")}).uses_hard_sync);
  EXPECT_TRUE(scan({kernel("AscendC::KfcServer s;")}).uses_kfc_server);
  EXPECT_TRUE(scan({kernel(feature("deterministic", "1"))}).deterministic);
  EXPECT_TRUE(scan({kernel("auto __enable_no_register_custom_tiling x = default;")}).no_registered_tiling);
}

TEST_F(Discover, ReadsTheEntrysSignature) {
  const Entry entry =
      scan({"struct S { void op(int) {} }; void S::op() {} extern \"C\" { void op(); }\n"
            "__attribute__((cce_kernel)) void op(__gm__ uint8_t* x, P<1, 2> p, unsigned int, int n = 1) {}"})
          .entry;
  std::vector<std::string> parameters;
  for (const EntryParameter& parameter : entry.parameters)
    parameters.push_back(parameter.type + "|" + parameter.name);
  EXPECT_THAT(parameters, ElementsAre("__gm__ uint8_t*|x", "P<1, 2>|p", "unsigned int|", "int|n"));
  EXPECT_TRUE(entry.is_extern_c);
  EXPECT_FALSE(entry.is_template);
  EXPECT_EQ(entry.where.line, 2);
  EXPECT_TRUE(scan({"template <int N> void op(void) {}"}).entry.is_template);
  EXPECT_THAT(error("# 1 \"op.cpp\"\nvoid other() { op(); }"),
              HasSubstr("op.cpp: error: the source has no function 'op'"));
}

TEST_F(Discover, PacksTemplateKeys) {
  const std::string source =
      template_kernel(tpl("DTYPE_DECL_T", "1, 27") + tpl("FORMAT_DECL_F", "2, 29") +
                          tpl("BOOL_DECL_B", "0, 1") + tpl("UINT_DECL_N", "4, 1, 64, 0x10"),
                      group(tpl("UINT_SEL_N", "1, 1 << 4, 64") + tpl("DTYPE_SEL_T", "1") +
                            tpl("FORMAT_SEL_F", "2") + tpl("BOOL_SEL_B", "false, true")),
                      is("5"));
  EXPECT_THAT(keys(source), ElementsAre("131585 [1] [2] [0] [16]", "513 [1] [2] [0] [64]",
                                        "197121 [1] [2] [1] [16]", "66049 [1] [2] [1] [64]"));
  options.declared_keys = {513};
  EXPECT_THAT(keys(source), ElementsAre("513 [1] [2] [0] [64]"));
  options.declared_keys = {5};
  EXPECT_THAT(error(source), HasSubstr("'tiling_keys' lists 5"));
}

TEST_F(Discover, ExpandsRanges) {
  EXPECT_THAT(keys(template_kernel(tpl("UINT_DECL_N", "3, 2, 2, 0, 1, 10, 11, 99, 50"),
                                   group(tpl("UINT_SEL_N", "2, 1, 10, 11, 50")))),
              ElementsAre("2 [10]", "3 [11]", "5 [50]"));
}

TEST_F(Discover, PassesOverAnEmptySelection) {
  EXPECT_THAT(keys(template_kernel(tpl("BOOL_DECL_B", "0, 1"), group("") + group(tpl("BOOL_SEL_B", "1")))),
              ElementsAre("1 [1]"));
}

TEST_F(Discover, EveryTemplateKeyUnpacksToItsArguments) {
  std::mt19937 random(3);
  for (int round = 0; round < 50; ++round) {
    std::vector<unsigned> widths(1 + random() % 5);
    std::string declarations;
    std::string selections;
    for (unsigned& width : widths) {
      width = 2 + random() % 11;
      const std::string name = "P" + std::to_string(&width - widths.data());
      declarations += tpl("UINT_DECL_" + name, std::to_string(width) + ", 0, 1, 100, 103");
      selections.insert(0, tpl("UINT_SEL_" + name, "1, 103, " + std::to_string(100 + random() % 3)));
    }
    const Discovery found = scan({template_kernel(declarations, group(selections))});
    ASSERT_EQ(found.keys.size(), std::size_t{1} << widths.size());
    for (const TilingKey& key : found.keys) {
      std::uint64_t rest = key.value;
      for (std::size_t i = 0; i < widths.size(); rest >>= widths[i++]) {
        ASSERT_EQ(key.template_arguments.at(i), std::to_string(100 + rest % (1U << widths[i])));
      }
      ASSERT_EQ(rest, 0U);
    }
  }
}

TEST_F(Discover, FiltersByOperand) {
  const std::string source =
      template_kernel(tpl("DATATYPE_DECL_T", "C_DT_FLOAT, C_DT_FLOAT16, (900000000+(0))") +
                          tpl("FORMAT_DECL_F", "C_FORMAT_ND, C_FORMAT_FRACTAL_NZ, (100000000+(1))"),
                      group(tpl("DATATYPE_SEL_T", "C_DT_FLOAT, C_DT_FLOAT16") +
                            tpl("FORMAT_SEL_F", "C_FORMAT_ND, C_FORMAT_FRACTAL_NZ")));
  EXPECT_EQ(keys(source).size(), 4U);
  options.inputs = {{"DT_FLOAT", "FORMAT_ND"}, {"DT_FLOAT", "FORMAT_FRACTAL_NZ"}};
  options.outputs = {{"DT_FLOAT16", "FORMAT_ND"}};
  EXPECT_THAT(keys(source), ElementsAre("7425 [TypeFromId<1>::type] [29]"));
  options.inputs[1] = {};
  EXPECT_EQ(keys(source).size(), 2U);
  options.outputs[0].dtype = "DT_BF16";
  EXPECT_THAT(error(source), HasSubstr("matches the operands, which need T = 27"));
  options.outputs.clear();
  EXPECT_THAT(error(source), HasSubstr("'T' follows output 0"));
}

TEST_F(Discover, ReadsWhatASelectionSaysOfItsKeys) {
  const std::string source = template_kernel(
      tpl("BOOL_DECL_B", "0, 1"),
      group(tpl("BOOL_SEL_B", "0") + tpl("DETERMINISTIC_SEL", "false") + tpl("KERNEL_TYPE_SEL", "7")) +
          group(tpl("BOOL_SEL_B", "1") + tpl("DETERMINISTIC_SEL", "1") +
                tpl("TILING_STRUCT_SEL_ns::S<1", "2>")),
      tiling("A", "default") + feature("0", "KERNEL_TYPE_AIV_ONLY"));
  EXPECT_THAT(keys(source), ElementsAre("0 MIX_AIC_1_2 [0]"));
  options.deterministic = true;
  EXPECT_THAT(keys(source), ElementsAre("1 ns::S<1, 2> [1]"));
  EXPECT_EQ(scan({source}).keys[0].deterministic, true);
}

TEST_F(Discover, GroupsKeysThatDifferOnlyInTheSharedType) {
  EXPECT_THAT(
      keys(template_kernel(tpl("SHARED_KERNEL_TYPE_DECL_K", "6, 7") + tpl("BOOL_DECL_B", "0, 1"),
                           group(tpl("SHARED_KERNEL_TYPE_SEL_K", "7, 6") + tpl("BOOL_SEL_B", "0, 1")))),
      ElementsAre("7 MIX_AIC_1_2 [7] [0]", "263 MIX_AIC_1_2 [7] [1]", "6 MIX_AIC_1_1 [6] [0] led by 7",
                  "262 MIX_AIC_1_1 [6] [1] led by 263"));
}

TEST_F(Discover, RefusesMalformedTemplateKeys) {
  const std::string flag = tpl("BOOL_DECL_B", "0, 1");
  const std::string on = tpl("BOOL_SEL_B", "1");
  const std::vector<std::array<std::string, 3>> cases = {
      {flag, group(on) + group(tpl("BOOL_SEL_B", "2")),
       "op.cpp:2: error: ASCENDC_TPL_BOOL_SEL(B) in selection 2: 2 is not a declared value"},
      {flag, group(on) + group(on), "selections 1 and 2 of ASCENDC_TPL_SEL overlap"},
      {flag, group(tpl("BOOL_SEL_B", "1, 1")), "has 1 twice"},
      {flag, group(on + on), "selected twice"},
      {flag, group(tpl("BOOL_SEL_C", "1")), "no such parameter"},
      {flag, group(tpl("DTYPE_SEL_B", "1")), "another kind"},
      {flag, group(on + tpl("KERNEL_TYPE_SEL", "3")), "3 is not a kernel type"},
      {flag, group(on + tpl("TILING_STRUCT_SEL_S", "")), "add REGISTER_TILING_DEFAULT"},
      {flag, group(on + "ASCENDC_TPL_NEW_SEL(1)"), "found 'ASCENDC_TPL_NEW_SEL'"},
      {flag, "", "ASCENDC_TPL_SEL: it is empty"},
      {flag, group(""), "ASCENDC_TPL_SEL: it is empty"},
      {flag, group(on) + group("") + group(on), "selections 1 and 3 of ASCENDC_TPL_SEL overlap"},
      {flag + flag, group(on), "declared twice"},
      {flag + tpl("BOOL_DECL_C", "0"), group(on), "'C' is missing"},
      {flag + tpl("UINT_DECL_N", "64, 1, 0"), group(on), "65 bits wide"},
      {tpl("DTYPE_DECL_T", "256"), group(on), "no room for the value 256"},
      {tpl("DTYPE_DECL_T", "-1"), group(on), "'-1' is negative"},
      {tpl("UINT_DECL_N", "1, 1, 5, 6, 7"), group(on), "no room for the value 7"},
      {tpl("UINT_DECL_N", "8, 3, 1"), group(on), "the mode must be"},
      {tpl("UINT_DECL_N", "8, 0, 2, 1, 2"), group(on), "announces 2 ranges"},
      {tpl("UINT_DECL_N", "8, 0, 1, 2, 1"), group(on), "runs backwards"},
      {tpl("UINT_DECL_N", "64, 0, 1, 0, ~0UL"), group(on), "more than 65536 values"},
      {tpl("UINT_DECL_M", "16, 0, 1, 0, 999") + tpl("UINT_DECL_N", "16, 0, 1, 0, 999"),
       group(tpl("UINT_SEL_M", "0, 1, 0, 999") + tpl("UINT_SEL_N", "0, 1, 0, 999")),
       "more than 65536 tiling keys"},
  };
  for (const auto& [declarations, groups, message] : cases) {
    EXPECT_THAT(error(template_kernel(declarations, groups)), HasSubstr(message));
  }
  EXPECT_THAT(error(tpl("ARGS_DECL_Op", flag) + "template <bool B> void op() {}"),
              HasSubstr("no ASCENDC_TPL_SEL"));
}

TEST_F(Discover, EachOptionChangesTheOptionsText) {
  std::vector<ScanOptions> variants(10, options);
  variants[1].entry = "op\" ";
  variants[2].skipped_paths = {"tikcpp", "tikcfw"};
  variants[3].inputs.emplace_back();
  variants[4].outputs.emplace_back();
  variants[5].dtype_numbers["DT_BF16"] = 28;
  variants[6].format_numbers.clear();
  variants[7].kernel_type_names[0] = "AIC_ONLY";
  variants[8].deterministic = true;
  variants[9].declared_keys = {0};
  std::set<std::string> texts;
  for (const ScanOptions& variant : variants) texts.insert(to_text(variant));
  EXPECT_EQ(texts.size(), variants.size());
}

TEST_F(Discover, RefusesADamagedResult) {
  const std::string text = to_text(scan({kernel(is("1"))}));
  EXPECT_THROW(discovery_from_text(text.substr(0, text.size() / 2)), Error);
  EXPECT_THROW(discovery_from_text("x" + text), Error);
}

}  // namespace
}  // namespace kiln::cann
