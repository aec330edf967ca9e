"""An edit that changes no meaning compiles nothing, and whatever it does change is never lost."""
import random

import pytest
from fake_compiler import FakeCompiler
from host_kernels import call, one_kernel, published
from launcher import cc, counts
from watching import SCALE, equals_plain

COMPILERS = pytest.mark.parametrize("compiler", ["gcc", "clang"])
HEADER = "#pragma once\n// note\n#define UNUSED 1\n#if TILING_KEY_VAR == 1\n#define V 10\n#else\n#define V 20\n#endif\n"


def edit(ws, name, old, new):
    text = (ws.dir / name).read_text()
    assert old in text
    ws.write(name, text.replace(old, new))


def edited_once(ws, **keys):
    """A kernel whose results are stored under their tokens too."""
    ws.write("h.h", HEADER)
    one_kernel(ws, "V", '#include "h.h"', tiling_keys=[1, 2], **keys)
    ws.kiln("build")
    edit(ws, "h.h", "note", "remark")
    ws.kiln("build")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_only_the_variants_whose_meaning_changed_are_compiled(ws, compiler):
    fake = FakeCompiler(ws, compiler)
    edited_once(ws)
    fake.take_calls()
    for name, old, new in [("h.h", "remark", "a remark\n// that moves\n\n// lines"), ("h.h", "UNUSED 1", "UNUSED 2"),
                           ("k.cpp", "extern", "// Returns V.\nextern"), ("k.cpp", "return", "return /* just */")]:
        edit(ws, name, old, new)
        assert "0 jobs ran" in ws.kiln("build").stderr and fake.take_built() == []
        assert f"compile key 1: {name} changed, but not in meaning" in ws.kiln("explain").stdout
        assert "0 jobs ran" in ws.kiln("build").stderr and not any("-E" in c["argv"] for c in fake.take_calls())
    edit(ws, "h.h", "V 20", "V 30")
    ws.kiln("build")
    assert fake.take_built() == ["K_2"] and (call(ws, "K_1"), call(ws, "K_2")) == (10, 30)


@pytest.mark.parametrize("comment, preprocesses", [
    ("a longer remark, with (signs)!", False), ("remark /* nested", True), ("remark ", True), ("注释", True),
    ("falls through", True)])
def test_plain_words_in_a_comment_spare_the_preprocessor_too(ws, comment, preprocesses):
    fake = FakeCompiler(ws)
    edited_once(ws)
    fake.take_calls()
    edit(ws, "h.h", "remark", comment)
    assert "0 jobs ran" in ws.kiln("build").stderr or comment == "falls through"
    assert any("-E" in c["argv"] for c in fake.take_calls()) == preprocesses


def test_words_do_not_carry_a_result_past_force_or_an_embedded_file(ws):
    edited_once(ws)
    edit(ws, "h.h", "remark", "word")
    assert ", 0 cached" in ws.kiln("build", "--cache", "force").stderr
    fake = FakeCompiler(ws)
    edit(ws, "k.cpp", "extern", '#if 0\n# embed "h.h"\n#endif\nextern')
    for old, new in [("word", "one"), ("one", "two"), ("two", "three")]:
        fake.take_calls()
        edit(ws, "h.h", old, new)
        ws.kiln("build")
    assert any("-E" in c["argv"] for c in fake.take_calls())


@pytest.mark.parametrize("reuse, edits", [("on", 0), ("off", 2)])
def test_a_cold_build_and_one_with_reuse_off_never_preprocess(ws, reuse, edits):
    fake = FakeCompiler(ws)
    for number in range(1 + edits):
        one_kernel(ws, "1", f"// {number}")
        ws.kiln("build", KILN_REUSE=reuse)
        assert [c["argv"].count("-E") for c in fake.take_calls() if "k.cpp" in c["argv"]] == [0]


def test_another_machine_with_another_comment_compiles_nothing(ws):
    ws.env["KILN_REMOTE_CACHE"] = f"file://{ws.root}/shared"
    (ws.root / "shared").mkdir()
    edited_once(ws)
    ws.dir = ws.dir.rename(ws.root / "second")
    edit(ws, "h.h", "remark", "word\n// more")
    assert "0 jobs ran" in ws.kiln("build", "-o", "second-out", KILN_CACHE_DIR=ws.root / "second-cache").stderr


def test_a_changed_compiler_setting_is_not_hidden_by_equal_tokens(ws):
    ws.write("cc", '#!/bin/sh\nexec g++ "$@" $(cat flags)\n', executable=True)
    ws.write("flags", "-fno-ident")
    ws.env["CXX"] = "./cc"
    edited_once(ws)
    ws.write("flags", "-fident")
    edit(ws, "h.h", "remark", "word")
    ws.kiln("build")
    ws.kiln("build", "--cache", "disable", "-o", "clean")
    assert published(ws.out) == published(ws.dir / "clean")


def after_edit(ws, line, text, old, new):
    """What the launcher did after an edit of h.h, which must give what the plain compiler does."""
    ws.write("x.cpp", '#include "h.h"\n')
    for start in ("// first\n", "// start\n"):
        ws.write("h.h", start + text)
        assert equals_plain(ws, *line, "-c", "x.cpp")
    counts(ws)
    edit(ws, "h.h", old, new)
    assert equals_plain(ws, *line, "-c", "x.cpp")
    return "".join(counts(ws))


FUNCTION = "int f(int x) {\n  if (x)\n    x += 2;\n  return /**/ x * x;\n}\n"
SWITCH = "int f(int x) {\n  switch (x) {\n    case 1: ++x;\n    // fall through\n    case 2: ++x;\n  }\n  return x;\n}\n"
MISLEADING = "int f(int x) {{\n  if (x)\n    ++x;\n{}\n    ++x;\n  return x;\n}}\n"
MOVE = ("start", "start\n// more")


@COMPILERS
@pytest.mark.parametrize("flags, text, change", [
    (["-g"], FUNCTION, MOVE), (["-g"], FUNCTION, ("/**/", "/* wider */")), (["-g"], FUNCTION, ("start", "other")),
    (["-fsanitize=undefined"], FUNCTION, MOVE), (["-fopenmp"], "void g();\nvoid f() {\n#pragma omp parallel\ng();\n}\n", MOVE),
    ([], "int line = __LINE__;\n", MOVE), ([], "int line = __builtin_LINE();\n", MOVE),
    ([], "template <class T> auto name(T) { return __PRETTY_FUNCTION__; }\nauto n = name([] {});\n", MOVE),
    ([], '__asm__(".inc" "bin \\"h.h\\"");\n', ("start", "other")),
    (["-Wall"], "void f() { int unused; }\n", MOVE), (["-Wall"], "void f() { int unused; } // why\n", ("why", "how")),
    ([], "#warning look\n", MOVE), ([], FUNCTION, ("start", "start\n#warning new")), (["-Wall"], FUNCTION, ("/**/", "/* /* */")),
    (["-Wall"], FUNCTION, ("  return", "    return")), (["-Wextra"], SWITCH, ("fall through", "go on")),
    (["-Wall"], "int f(int x) {\n  if (x)\n    ++x;\n#if 0\n#endif\n    ++x;\n  return x;\n}\n", ("#if 0\n#endif\n", "")),
    (["-Wall"], "#define SAME(x) x == x\nint f(int x) { return SAME(x); }\n", ("return SAME(x)", "return x == x")),
    (["-Wdocumentation"], "/// \\param x It.\nint f(int x);\n", ("param x", "param y")),
    ([], "#define N 1\n#pragma pack(push, N)\nstruct S { char c; long l; };\nint size = sizeof(S);\n", ("N 1", "N 2")),
    ([], "#define N 2\nvoid g();\nvoid f(int n) {\n#pragma unroll N\nwhile (n--) g();\n}\n", ("N 2", "N 4")),
    ([], 'auto s = R"(a\nb)";\n', ("a\n", "a\n\n")), ([], 'auto s = R"x(\n# 1 "h.h"\n)x";\n', ("# 1", "# 2")),
    (["-xc"], '#pragma GCC optimize("Os")\n#ifdef __OPTIMIZE_SIZE__\nint v = 1;\n#endif\n', ("v = 1", "v = 2")),
    (["-xc"], '#pragma GCC diagnostic warning "-Wundef"\n#if 0\n#endif\n', ("if 0", "if TYPO")),
    (["-Wall"], '#line 10 "gram.y"\nvoid f() { int unused; }\n', ("10", "20")),
    (["-Wextra"], '#line 10 "gram.y"\n' + SWITCH, ("fall through", "go on")),
    (["-Wextra"], SWITCH, ("    case 2", "#ifdef OTHER\n#endif\n    case 2")),
    (["-Wall"], MISLEADING.format("#define A"), ("#define", "    #define")), (["-Wall"], MISLEADING.format("#define A"), ("#define", "//")),
    (["-Wall"], "int f(int x) {\n  if (x)  ++x;\n         ++x;\n  return x;\n}\n", (")  ++", ") ++")),
], ids=range(31))
def test_positions_and_comments_count_where_they_reach_the_result(ws, compiler, flags, text, change):
    after_edit(ws, [compiler, "-O1", *flags], text, *change)


def test_a_fall_through_comment_in_another_files_macro_counts(ws):
    ws.write("user.h", "int f(int x) {\n  switch (x) { CASES }\n  return x;\n}\n")
    text = "#define CASES case 1: ++x; /* fall through */ \\\n  case 2: ++x;\n"
    assert after_edit(ws, ["gcc", "-xc", "-Wextra"], text + '#include "user.h"\n', "fall through", "go on") == "misses"


@pytest.mark.parametrize("last", ["", "#pragma GCC pop_options\n"])
def test_a_macro_that_a_system_headers_pragma_defines_counts(ws, last):
    ws.write("sys/small.h", '#pragma GCC push_options\n#pragma GCC optimize("Os")\n'
                            "#ifdef __OPTIMIZE_SIZE__\n#define SMALL\n#endif\n" + last)
    text = "#include <small.h>\n#ifdef SMALL\nint v = 1;\n#endif\n"
    assert after_edit(ws, ["gcc", "-xc", "-O1", "-isystem", "sys"], text, "v = 1", "v = 2") == "misses"


def test_the_pragmas_of_gccs_own_headers_do_not(ws):
    text = "#if defined __x86_64__\n#include <smmintrin.h>\n#elif defined __aarch64__\n#include <arm_acle.h>\n#endif\n"
    assert after_edit(ws, ["gcc", "-xc"], text, *MOVE) == "hits"


@pytest.mark.parametrize("line, text, change", [
    (["gcc", "-Wall", "-Wextra"], SWITCH, MOVE), (["clang", "-Wall"], FUNCTION, ("/**/", "/* wider */")),
    (["gcc", "-g"], FUNCTION, ("start", "a longer start")), (["clang", "-fsanitize=undefined"], FUNCTION, ("start", "other")),
    (["gcc", "-MD"], "const char* s = R\"(/*)\"; int n = 1'000; // end\n", ("end", "it's the end")),
    (["clang"], 'constexpr int kN = 2;\nauto s = R"(\n)";\nvoid f(int n) {\n#pragma unroll kN\nwhile (n--) f(0);\n}\n', MOVE),
], ids=range(6))
def test_the_launcher_hits_where_they_do_not(ws, line, text, change):
    assert after_edit(ws, line, text, *change) == "hits"


@COMPILERS
@pytest.mark.parametrize("flag", ["-g", "-fsanitize=undefined"])
def test_positions_count_when_only_a_wrapper_asks_for_them(ws, compiler, flag):
    ws.write("cc", f'#!/bin/sh\nexec {compiler} {flag} "$@"\n', executable=True)
    assert after_edit(ws, ["./cc"], FUNCTION, *MOVE) == "misses"


def after_first_edit(ws, line, text, old, new):
    ws.write("x.c", '#include "h.h"\n')
    ws.write("h.h", text)
    assert equals_plain(ws, *line, "-c", "x.c")
    counts(ws)
    edit(ws, "h.h", old, new)
    assert equals_plain(ws, *line, "-c", "x.c")
    return "".join(counts(ws))


@pytest.mark.parametrize("line", [["gcc", "-g", "-MD"], ["clang", "-Wall"]])
def test_the_first_edit_hits_if_it_only_rewords_a_comment(ws, line):
    assert after_first_edit(ws, line, "/* it's\r\n old */\r\nchar* s = \"//\"; // old\r\n", "old", "brand new") == "hits"


@COMPILERS
@pytest.mark.parametrize("flags, text, old, new", [
    ([], "// old\nint a;\nint b;\n", "old", "new \\"), (["-trigraphs"], "// old\nint a;\nint b;\n", "old", "??/"),
    ([], "// old\nint a;\n", "old", "old\rint b;"), ([], "/* old\n/ int a; /* */\nint b;\n", "old", "*\\"),
    ([], 'char* s = "\\\r\n// old";\n', "old", "new"), (["-std=c89"], "int a = 8 //* */ 2\n;\n", "2", "4"),
    ([], "#define V 1 /**/\n/**/ int a;\nint b;\n", "/**/\n/**/", "/*  \n  */"), ([], "// old\nint a = __LINE__;\n", "old", "\n"),
    (["-Wall"], "/* old */ int a;\n", "old", "/* "), (["-Wall"], "void f(void) { int a; } // old\n", "old", "new"),
    ([], '__asm__(".balign (4)\\n.incbin \\"h.h\\""); // old\n', "old", "new"),
    ([], '__asm__(".incbin \\"h.h\\""); // old\n', "old", "new"), (["-xc++"], 'auto s = R"(\n// old\n)";\n', "old", "new"),
    ([], "#define TWO \\\nint a;\n", "\\", "\\ // two"), (["-Wall"], MISLEADING.format("// note"), "// note", "    // note"),
], ids=range(15))
def test_a_first_edit_that_only_looks_like_one_of_a_comment_is_compiled(ws, compiler, flags, text, old, new):
    assert after_first_edit(ws, [compiler, *flags], text, old, new) != "hits"


def test_a_warning_about_another_file_is_replayed(ws):
    ws.write("x.c", '#include "h.h"\nvoid f(void) { int unused; }\n')
    for text in ("// 1\n", "// 2\n", "// 3\n\n"):
        ws.write("h.h", text)
        counts(ws)
        assert equals_plain(ws, "gcc", "-Wall", "-c", "x.c")
    assert counts(ws) == {"hits": 1}


@pytest.mark.parametrize("text, old, new", [
    ("void f(void) {\n#if MODE\n  int unused;\n#else\n  int unused;\n#endif\n}\n", "#define MODE 1\n", "#define MODE 0\n"),
    ("#pragma once\nvoid f(void) { int unused; }\n", "", '#include "w.h"\n'),
], ids=["another branch", "another includer"])
def test_a_warning_is_not_replayed_when_another_file_moves_it(ws, text, old, new):
    ws.write("x.c", '#include "h.h"\n#include "w.h"\n')
    ws.write("w.h", text)
    for header in (old + "int earlier;\n", old, new):
        ws.write("h.h", header)
        assert equals_plain(ws, "gcc", "-Wall", "-c", "x.c")


def test_the_depfile_names_a_new_header_that_holds_no_tokens(ws):
    ws.write("empty.h")
    for text in ("// 1\n", "// 2\n", '#include "empty.h"\n'):
        ws.write("x.c", text + "int x;\n")
        cc(ws, "gcc", "-MD", "-c", "x.c")
    assert "empty.h" in (ws.dir / "x.d").read_text()


def test_a_compiler_with_a_pass_that_its_preprocessor_does_not_show_is_run_again(ws):
    ws.write("cc", '#!/bin/sh\ncase "$*" in *" -E "*) exec gcc "$@";; esac\ngcc "$@" && gcc -DDEVICE "$@"\n', executable=True)
    for value in (1, 2, 3):
        ws.write("x.c", f"int host;\n#ifdef DEVICE\nint device = {value};\n#endif\n")
        assert equals_plain(ws, "./cc", "-c", "x.c")


LINES = ["", "// note @", "/* two\n   lines @ */", "#define UNUSED@ 1", "#ifdef OTHER\nint other@;\n#endif", "    // deep @"]
CODE = ["int value@ = 1;", "int line@ = __LINE__;", "void loud@() { int unused; }", "int at@ = __builtin_LINE();", "#warning @",
        "int f@(int x) { /* @ */ return x + 1; }"]


@COMPILERS
@pytest.mark.parametrize("seed", range(SCALE))
def test_after_any_edits_the_launcher_equals_the_plain_compiler(ws, compiler, seed):
    rng = random.Random(f"{compiler} {seed}")
    for flags in ([], ["-Wall", "-MD"], rng.choice([["-g"], ["-fsanitize=undefined"]])):
        files = {"x.cpp": ['#include "a.h"', "int last;"], "a.h": ['#include "b.h"'], "b.h": ["int first;"]}
        for number in range(15):
            lines = files[rng.choice(sorted(files))]
            at = rng.randrange(len(lines) + 1)
            is_replaced = rng.random() < 0.4 and at < len(lines) and "#include" not in lines[at]
            lines[at:at + is_replaced] = [rng.choice(CODE if rng.random() < 0.15 else LINES).replace("@", str(number))]
            for name, text in files.items():
                ws.write(name, "\n".join(text) + "\n")
            assert equals_plain(ws, compiler, "-O1", *flags, "-c", "x.cpp"), files
    seen = counts(ws)
    print(seen)
    assert seen["hits"] > 0
