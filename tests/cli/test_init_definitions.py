"""What `kiln init` makes of the C++ in an OpDef's constructor."""
import json

import pytest
from drafting import ON_910B, OPERANDS, init, on, operator

TYPES = "{ge::DT_FLOAT, ge::DT_INT8}"
WIDEN = """ge::DataType Widen(ge::DataType type) {
  switch (type) { case ge::DT_BF16: case ge::DT_FLOAT16: return ge::DT_FLOAT; default: break; }
  return ge::DT_INT8;
}"""


@pytest.mark.parametrize("before, body", [
    ("", f"std::vector<ge::DataType> t = {TYPES}; const std::vector<ge::Format> f(t.size(), ge::FORMAT_ND);"
         'Input("x").DataType(t).Format(f);'),
    ("", f'Input("x").DataType({TYPES}).Format(std::vector<ge::Format>(2U, ge::FORMAT_ND));'),
    ("constexpr size_t kHalf = 1;", f'Input("x").DataType({TYPES}).Format(std::vector(2 * kHalf + 0, ge::FORMAT_ND));'),
    ("", 'std::vector<ge::DataType> t = {ge::DT_BF16}; t.assign(1, ge::DT_FLOAT); t.push_back(ge::DT_INT8);'
         'Input("x").DataType(t);'),
    (f"static const std::vector<ge::DataType> a{TYPES}; namespace {{ const auto& b = a; }}",
     'Input("x").DataType({b});'),
    (f"constexpr std::array<ge::DataType, 2> a{{{TYPES}}};",
     'Input("x").DataType(std::vector<ge::DataType>(a.begin(), a.end()));'),
    (f"#define TYPES \\\n {TYPES}\n#define IN(name, ...) Input(#name).DataType(__VA_ARGS__)\n", "IN(x, TYPES);"),
    ("#define T(name) ge::DT_##name\n#define BOTH T(FLOAT), T(INT8)\n", 'Input("x").DataType({BOTH});'),
    (f"void Add(OpDef& op, const char* name, std::vector<ge::DataType> t = {TYPES}) {{ op.Input(name).DataType(t); }}",
     'Add(*this, "x");'),
    ("", f'auto typed = [](auto&& operand) -> void {{ operand.DataType({TYPES}); }}; typed(this->Input("x"));'),
    ("", f'static const char* names[] = {{"x"}}; for (auto name : names) {{ Input(name).DataType({TYPES}); }}'),
    (WIDEN, "std::vector<ge::DataType> from = {ge::DT_BF16, ge::DT_INT4}; std::vector<ge::DataType> to;"
            "std::for_each(from.cbegin(), from.cend(), [&to](ge::DataType t) { to.push_back(Widen(t)); });"
            'Input("x").DataType(to);'),
    ("", 'std::vector<ge::DataType> a = {ge::DT_FLOAT}; auto copy = a; auto& same = a; copy.push_back(ge::DT_BF16);'
         'same.push_back(ge::DT_INT8); Input("x").DataType(a);'),
    (f"void Fill(std::vector<ge::DataType>& out) {{ out = {TYPES}; }}",
     'std::vector<ge::DataType> t = {ge::DT_BF16}; Fill(t); Input("x").DataType(t);'),
    ("const std::vector<ge::Format> FORMAT_ND(2, ge::FORMAT_ND);",
     f'Input("x").DataType({TYPES}).Format(FORMAT_ND).Format({{ge::FORMAT_ND, ge::FORMAT_ND}});'),
    ("", f'const char* kind = "a"; if (strcmp(kind, "b") == 0 || false) {{ Input("z"); }} else Input("x").DataType({TYPES});'),
])
def test_ways_to_write_one_list(ws, before, body):
    operator(ws, body + ON_910B, before=before)
    [kernel], doubts = init(ws)
    assert (kernel["inputs"], doubts) == ([{"name": "x", "dtype": ["float", "int8"], "format": "ND"}], "")


@pytest.mark.parametrize("before, body", [
    ("", f"std::vector<ge::DataType> t = {TYPES}; for (int i = 0; i < 2; ++i) t.push_back(ge::DT_BF16);"),
    ("", f"std::vector<ge::DataType> t = {TYPES}; auto& same = t; Extend(same);"),
    ("", f"std::vector<ge::DataType> t = {TYPES}; auto count = Extend(t);"),
    ("", f"std::vector<ge::DataType> t = {TYPES}; t[0] = ge::DT_BF16;"),
    ("", f"std::vector<ge::DataType> t = {TYPES}; if (kNew == kOld) t.push_back(ge::DT_BF16);"),
    (f"#ifdef NEW\nstd::vector<ge::DataType> t = {TYPES};\n#else\nstd::vector<ge::DataType> t = {{ge::DT_BF16}};\n#endif\n", ""),
    (f"#ifdef NEW\n#define t {TYPES}\n#else\n#define t {{ge::DT_BF16}}\n#endif\n", ""),
    (f"std::vector<ge::DataType> Make() {{ if (IsNew()) return {{ge::DT_BF16}}; return {TYPES}; }}", "auto t = Make();"),
    (f"std::vector<ge::DataType> t = {TYPES};", "t.resize(1);"),
    ("std::vector<ge::DataType> Make() { return Make(); }", "auto t = Make();"),
])
def test_a_list_that_cannot_be_told_is_never_guessed(ws, before, body):
    operator(ws, body + 'Input("x").DataType(t);' + ON_910B, before=before)
    [kernel], doubts = init(ws)
    assert "inputs" not in kernel and "could not follow 'DataType(t)'" in doubts


def test_a_filled_list_goes_with_each_combination(ws, toolkit):
    operator(ws, f"const std::vector<ge::DataType> from = {TYPES}; std::vector<ge::DataType> to(from.size(), DT_BOOL);"
                 'Input("x").DataType(from); Output("y").DataType(to);' + ON_910B)
    assert init(ws)[0][0]["outputs"] == [{"name": "y", "dtype": "bool", "format": "ND"}]
    assert len(json.loads(ws.kiln("plan", "--layout", "opp", "--json").stdout)["binaries"]) == 2


def test_the_length_of_a_filled_list_may_be_worked_out(ws):
    operator(ws, f"const std::vector<ge::DataType> two = {TYPES}; std::vector t(1 + two.size() * 2, ge::DT_BOOL);"
                 't.push_back(ge::DT_INT8); Input("x").DataType(t);' + ON_910B)
    assert init(ws)[0][0]["inputs"][0]["dtype"] == ["bool"] * 5 + ["int8"]


def test_a_list_that_one_soc_replaces_does_not_fall_back(ws):
    operator(ws, OPERANDS + ON_910B + 'OpAICoreConfig c; c.Input("x").DataType(More()); AICore().AddConfig("ascend950", c);')
    [kernel], doubts = init(ws)
    assert kernel["inputs"] and on(kernel, "ascend950")["inputs"] == [] and "'DataType(More())'" in doubts


def test_a_config_is_copied_unless_it_is_a_reference(ws):
    operator(ws, OPERANDS + """
      OpAICoreConfig first; OpAICoreConfig second = first; auto& core = AICore();
      Use(second, ge::DT_INT8);
      core.AddConfig("ascend910b", first).AddConfig("ascend950", second);
      Use(second, ge::DT_BF16);""",
             members='void Use(OpAICoreConfig& config, ge::DataType type) { config.Input("x").DataType({type}); }')
    [kernel], doubts = init(ws)
    assert [on(kernel, soc)["inputs"][0]["dtype"] for soc in kernel["socs"]] == [["float16", "float"], "int8"]
    assert doubts == ""


def test_a_class_that_a_shared_macro_makes(ws):
    operator(ws)
    ws.write("utils/op_host/make.h", "#define MAKE(NAME) class NAME##Custom final : public OpDef { \\\n"
                                     f'  NAME##Custom(const char* n) : OpDef(n), x_(1) {{ {ON_910B} }} }};')
    ws.write("add/op_host/add_custom_def.cpp", '#include "../../utils/op_host/make.h"\n\nMAKE(Add)')
    [kernel], doubts = init(ws)
    assert (kernel["name"], kernel["socs"], doubts) == ("AddCustom", ["ascend910b"], "")
    assert "# From add/op_host/add_custom_def.cpp:3\n" in (ws.dir / "kiln.yaml").read_text()


def test_macros_that_never_end_stop_only_their_file(ws):
    doubling = "".join(f"#define M{i} M{i + 1} M{i + 1}\n" for i in range(40))
    operator(ws, "M0;", before=doubling)
    [kernel], doubts = init(ws)
    assert kernel["name"] == "add_custom" and "add_custom_def.cpp is not read: its macros expand to too much" in doubts


@pytest.mark.parametrize("argument, drafted, in_sidecars", [
    ("0", 0, [("float16", 0), ("float32", 0)]),
    ("{ScalarType::FLOAT32, -1.5f}", {"dtype": "float32", "value": -1.5}, [("float32", -1.5)] * 2),
    ("ScalarVar(ScalarType::INT32, 0x10)", {"dtype": "int32", "value": 16}, [("int32", 16)] * 2),
    ("{{ScalarType::FLOAT16, 1}, {ScalarType::FLOAT32, 2}}",
     [{"dtype": "float16", "value": 1}, {"dtype": "float32", "value": 2}], [("float16", 1), ("float32", 2)]),
])
def test_an_initial_value_reaches_the_sidecar(ws, toolkit, argument, drafted, in_sidecars):
    operator(ws, OPERANDS + f'Output("y").InitValue({argument});' + ON_910B)
    [kernel], doubts = init(ws)
    assert (kernel["outputs"][0]["init_value"], doubts) == (drafted, "")
    ws.kiln("build")
    slots = [json.loads(path.read_text())["parameters"][1] for path in ws.out.glob("ascend910b/*.json")]
    assert sorted((slot["dtype"], slot["init_value"]) for slot in slots) == in_sidecars


@pytest.mark.parametrize("statement, named", [
    ('Output("y").InitValue(Zero())', "InitValue(Zero())"),
    ('Output("y").OutputShapeDependOnCompute()', "OutputShapeDependOnCompute()"),
    ('Input("x").DataTypeForBinQuery({DT_INT8})', "DataTypeForBinQuery"),
    ('Input("x").ParamType(VIRTUAL)', "VIRTUAL"),
    ('Input("x").NewerThanKiln()', "NewerThanKiln"),
    ("FormatMatchMode(FormatCheckOption::STRICT)", "FormatMatchMode"),
    ('OpAICoreConfig c; c.ExtendCfgInfo("enableVectorCore.flag", "true")', "enableVectorCore.flag"),
    ("Helper helper(*this)", "helper(*this)"),
    ("auto unused = AddMore()", "AddMore()"),
    ("\n#ifdef NEW\n#endif\n", "#ifdef NEW"),
])
def test_a_setting_that_is_not_carried_over_is_named(ws, statement, named):
    operator(ws, OPERANDS + statement + ";" + ON_910B)
    [kernel], doubts = init(ws)
    assert named in doubts and kernel["socs"] == ["ascend910b"]


def test_what_is_for_the_host_alone_draws_no_todo(ws):
    operator(ws, OPERANDS + """
      Input("x").AutoContiguous().ValueDepend(OPTIONAL).UnknownShapeFormat(Anything());
      SetInferShape(ge::Infer); AICore().SetTiling(optiling::Tile); AICPU().Engine("cpu");
      OpAICoreConfig c; c.DynamicFormatFlag(true).ExtendCfgInfo("aclnnSupport.value", "support_aclnn");
      AICore().AddConfig("ascend910b", c);""")
    assert init(ws)[1] == ""
