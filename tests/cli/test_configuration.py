"""Project files, profiles and plugins as users write them, mistakes included."""
import json
import re

import pytest
from host_kernels import call, source
from workspace import REPO

HEAD = "socs: [host]\nkernels:\n  - name: K\n    source: k.cpp\n"
CLEAN = HEAD + "    tiling_keys: [16]\n    defines: {V: 2}\n    options: [-Wall]\n"


@pytest.fixture(autouse=True)
def kernel_source(ws):
    ws.write("k.cpp", source("TILING_KEY_VAR + V", "#ifndef V\n#define V 0\n#endif"))


def command(ws, *arguments, **env):
    return json.loads(ws.kiln("plan", "--json", *arguments, **env).stdout)["steps"][0]["command"]


@pytest.mark.parametrize("text", [
    b"\xef\xbb\xbf" + CLEAN.encode(),
    CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r"),
    CLEAN.encode("utf-16"),
    "---\n\n# note\n" + CLEAN.replace("\n", "  \n\n") + "---\n",
    CLEAN.replace("[", "").replace("]", ""),
    CLEAN.replace("16", "0x10"),
    CLEAN.replace("16", '"16"').replace("name:", '"name":'),
    CLEAN.replace("socs: [host]", "SoCs: [HOST]").replace("tiling_keys", "Tiling-Keys"),
    CLEAN.replace("{V: 2}", "[V=2]"),
    CLEAN.replace("[16]", "[{key: 16, kernel_type: KERNEL_TYPE_AIV_ONLY}]") + "    kernel_type: aiv_only\n",
    "format: 1\ndefaults: &d {options: -Wall}\n" + HEAD + "    <<: {tiling_keys: 16, defines: {V: 2}}\n",
], ids=range(12))
def test_every_way_of_saving_a_file_means_the_same(ws, text):
    ws.write("kiln.yaml", CLEAN)
    expected = command(ws)
    ws.write("kiln.yaml", text)
    assert command(ws) == expected


@pytest.mark.parametrize("text, place, cause", [
    (HEAD + "    tiling_key: [1]\n", "5:5", "unknown key 'tiling_key'; did you mean 'tiling_keys'?"),
    ("kernel: []\n", "1:1", "did you mean 'kernels'?"),
    (HEAD + "    per_soc: {Ascend950: {sorce: a}}\n", "5:27", "did you mean 'source'?"),
    (HEAD + "    per_soc: {Ascend95: {source: a}}\n", "5:15", "did you mean 'Ascend950'"),
    (HEAD + "    sanitizer: maybe\n", "5:16", "expected true or false"),
    (HEAD + "    options: {a: b}\n", "5:14", "found a map"),
    (HEAD + "    options: [-o, x]\n", "5:15", "kiln names the compiler's outputs"),
    (HEAD + "    tiling_keys: [1, x]\n", "5:22", "a whole number"),
    (HEAD + "    tiling_keys: [18446744073709551616]\n", "5:19", "a whole number"),
    (HEAD + "    tiling_keys: [010]\n", "5:19", "octal or decimal"),
    (HEAD + "    tiling_keys: [1, 0x1]\n", "5:22", "1"),
    (HEAD + "    debug: [ccec_gg]\n", "5:13", "did you mean 'ccec_g'?"),
    (HEAD + "    retry: nevr\n", "5:12", "did you mean 'never'?"),
    (HEAD + "    toolchain: hots\n", "5:16", "did you mean 'host'?"),
    (HEAD + "    source: k.cpp\n", "5:5", "duplicate key 'source'"),
    (HEAD + "    Source: k.cpp\n", "5:5", "duplicate key 'Source'"),
    (HEAD + "    include_dirs: ['${projct}/a']\n", "5:20", "'projct' is not set; did you mean 'project'?"),
    (HEAD + "    defines: {A B: 1}\n", "5:15", "not a macro name"),
    (HEAD + '    defines: {A: "1\\n2"}\n', "5:18", "line break"),
    (HEAD + "  - {name: K, source: k.cpp}\n", "5:12", "two kernels would both be written to host/K"),
    (HEAD.replace("K", "../K"), "3:11", "cannot be a name"),
    (HEAD.replace("k.cpp", "absent.cpp"), "4:13", "there is no file"),
    (HEAD.replace("    source: k.cpp\n", ""), "3:5", "'source' is required"),
    (HEAD + "    options: [a\n", "", "bad YAML"),
    (HEAD.replace("source: ", "source:\u00a0") + "    entry: k\n", "", "no-break space"),
    (HEAD + "---\n" + HEAD, "6:1", "a second YAML document"),
    ("format: 2\n" + HEAD, "1:9", "formats up to 1"),
    ("", "1:1", "no kernels"),
    (",", "", ""),
    ("a: &a [*a]", "1:8", "the value that holds it"),
    ("a: " + "[" * 1000 + "]" * 1000, "1:", "limit of 64 levels"),
    ("a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(30)), "", "past the limit"),
    ("#" * (5 << 20), "", "limit of 4.0 MiB"),
    (HEAD + f"    tiling_keys: {list(range(65537))}\n", "5:18", "65536"),
], ids=lambda value: str(value)[-24:])
def test_a_mistake_names_its_place_and_writes_nothing(ws, text, place, cause):
    ws.write("kiln.yaml", text)
    said = ws.kiln("build", status=2).stderr
    assert re.match(f"kiln.yaml(:{place}[0-9:]*)?: error: ", said) and f"kiln.yaml:{place}" in said and cause in said
    assert not ws.out.exists() and not ws.cache.exists()


def test_defaults_the_kernel_and_per_soc_add_up_in_that_order(ws):
    ws.write("kiln.yaml", "defaults: {options: -Wall, defines: {V: 1, W: NULL, X: }, tiling_keys: 5}\n" + HEAD + """
    options: ["-mllvm -x", "-I${PLACE}/${soc}"]
    defines: {V: 2}
    per_soc: {host: {defines: {V: 3}}, 910b: {defines: {V: 4}}}
  - {name: Other, source: absent.cpp, socs: Ascend950}
""")
    line = " ".join(command(ws, PLACE="/opt"))
    assert "-DV=3 -DW=NULL -DX -Wall -mllvm -x -I/opt/host -DTILING_KEY_VAR=5UL" in line


class TestProfiles:
    @pytest.fixture(autouse=True)
    def set_up(self, ws):
        ws.write("kiln.yaml", HEAD)
        ws.env["KILN_PROFILE_PATH"] = str(ws.dir / "p")

    def test_a_new_chip_needs_no_rebuild_and_gets_its_own_object(self, ws):
        for name, value in (("Fast", 1), ("Slow", 2)):
            ws.write(f"p/{name}.yml", f"name: {name}\nextends: host\nparts: [{name}_9]\nflags: {{compile: [-DV={value}]}}")
        ws.kiln("build", "--soc", "fast-9", "--soc", "SLOW")
        assert (call(ws, soc="fast"), call(ws, soc="slow")) == (1, 2)
        ws.write("p/Fast.yml", "name: Fast\nextends: host\nvalues: {v: 7}\nflags: {compile: ['-DV=${v}']}")
        ws.kiln("build", "--soc", "Fast")
        assert call(ws, soc="fast") == 7
        assert "Slow" in ws.kiln("socs").stdout

    def test_an_overlay_changes_and_removes_flags(self, ws):
        ws.write("p/any.yaml", """
name: host
flags:
  compile:
    - {drop: -fP*, replace: {-O2: -O1}, set: [-std=c++20, -DNEW=1]}
    - {add: -DYES, when: {sanitizer: false}, requires: -O1}
    - {add: -DNO, unless: {soc: host}}
    - {add: -DNO, when: {option: -Wall}}
    - {add: -DNO, requires: -O2}
""")
        assert command(ws)[1:5] == ["-std=c++20", "-O1", "-DNEW=1", "-DYES"] and "-DNO" not in command(ws)

    @pytest.mark.parametrize("text, place, cause", [
        ("name: host\nflag: {}", "2:1", "did you mean 'flags'?"),
        ("name: host\nflags: {compil: []}", "2:9", "did you mean 'compile'?"),
        ("name: host\nflags: {compile: [{ad: -g}]}", "2:20", "did you mean 'add'?"),
        ("name: host\nflags: {compile: [{add: -g, when: {sanitiser: true}}]}", "2:36", "did you mean 'sanitizer'?"),
        ("name: host\nflags: {compile: ['-D${sco}']}", "2:19", "'sco' is not set; did you mean 'soc'?"),
        ("name: host\nretry: [{name: r, try: nowhere}]", "2:24", "no ladder is named 'nowhere'"),
        ("name: host\nextends: Ascnd910B", "2:10", "did you mean 'Ascend910B'?"),
        ("name: host\nextends: loop", "", "cycle: host -> loop -> host"),
        ("name: ../up", "1:7", "a folder's name"),
        ("extends: host", "1:1", "'name' is required"),
    ])
    def test_a_mistake_names_its_place(self, ws, text, place, cause):
        ws.write("p/loop.yaml", "name: loop\nextends: host")
        ws.write("p/x.yaml", text)
        said = ws.kiln("build", status=2).stderr
        assert (f"x.yaml:{place}" if place else "loop.yaml:2:10") in said and cause in said
        assert not ws.out.exists()


@pytest.mark.parametrize("code, cause", [
    (None, "file too short"),
    ("int other;", "it has no ToolchainPlugin"),
    ("void absent(); void (*use)() = absent;", "undefined symbol"),
    ('struct { int version, size; void* create; } kiln_ToolchainPlugin = {99, 32, 0};', "version 99"),
    ('struct { int version, size; void* create; } kiln_ToolchainPlugin = {1, 8, 0};', "ABI"),
])
def test_a_bad_plugin_is_named_with_the_cause(ws, code, cause):
    ws.write("kiln.yaml", HEAD)
    plugin = ws.write("plugins/kiln-host.so", "junk")
    if code:
        ws.run("gcc", "-shared", "-fPIC", "-x", "c", ws.write("p.c", code), "-o", plugin)
    said = ws.kiln("build", status=2, KILN_PLUGIN_PATH=plugin.parent).stderr
    assert str(plugin) in said and cause in said


def test_a_missing_plugin_names_its_file_and_a_broken_unused_one_does_no_harm(ws):
    ws.write("kiln.yaml", HEAD + "    kernel_type: AIV_ONLY\n")
    ws.env["KILN_PLUGIN_PATH"] = str(ws.write("plugins/kiln-aaa.so", "junk").parent)
    ws.kiln("build")
    assert "kiln-absent.so is not in" in ws.kiln("build", "--toolchain", "absent", status=2).stderr


def test_the_core_names_no_vendor():
    vendor = re.compile(rb"ascend|bisheng|-cce-|dav-[cm]", re.IGNORECASE)
    assert [p for p in (REPO / "core/src").rglob("*") if p.is_file() and vendor.search(p.read_bytes())] == []
