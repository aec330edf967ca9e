"""How `kiln init` treats settings that CMake reaches in a roundabout way, or never reaches."""
import pytest
from drafting import KERNEL, init, simple

TOP = "CMakeLists.txt"
OWN = "sum/op_host/CMakeLists.txt"
SIBLING = "other/op_host/CMakeLists.txt"
FOR_ALL = "add_ops_compile_options(ALL OPTIONS -DB)"
TUNE = "function(tune op)\nadd_ops_compile_options(OP_NAME ${op} OPTIONS -DB)\nendfunction()\n"
UNREAD = " has settings for kernels, but is not read"
ELSEWHERE = ":1: add_ops_compile_options may reach beyond its own folder, but is not read for the operators elsewhere"


def draft(ws, files):
    """The options of Sum, and the TODOs by the kernel that they stand above. Those at the top are under ""."""
    simple(ws, "sum", "Sum")
    simple(ws, "other", "Other")
    for name, text in files.items():
        ws.write(name, text)
    kernels, _ = init(ws)
    doubts, waiting = {}, []
    for line in (ws.dir / "kiln.yaml").read_text().splitlines():
        if line.startswith("# TODO: "):
            doubts.setdefault("", []).append(line.split("TODO: ", 1)[1])
        elif "# TODO: " in line:
            waiting.append(line.split("TODO: ", 1)[1])
        elif line.startswith("  - name: ") and waiting:
            doubts[line.split()[-1]], waiting = waiting, []
    return next(k for k in kernels if k["name"] == "Sum").get("options", []), doubts


@pytest.mark.parametrize("including", [
    "include(${CMAKE_SOURCE_DIR}/cmake/b.cmake)",
    "list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_SOURCE_DIR}/cmake)\ninclude(b)",
    "include(cmake/a.cmake)",
    "include(${NAME}.cmake)",
])
@pytest.mark.parametrize("place, owner", [(TOP, ""), (OWN, "Sum")])
def test_settings_in_an_included_file_are_named(ws, including, place, owner):
    files = {place: including, "cmake/a.cmake": "include(${CMAKE_CURRENT_LIST_DIR}/b.cmake)",
             "cmake/b.cmake": "include(a)\nadd_kernel_sources(AUTO_SYNC false)"}
    assert draft(ws, files) == ([], {owner: ["cmake/b.cmake" + UNREAD]})


@pytest.mark.parametrize("place, call, expected", [
    (OWN, "tune(Sum)", {"Sum": [f"{OWN}:1: tune{UNREAD}"]}),
    (OWN, "TUNE_MORE(${NAME})", {"Sum": [f"{OWN}:1: tune_more{UNREAD}"]}),
    (TOP, "tune(Sum)", {"Sum": [f"{TOP}:1: tune{UNREAD}"], "": [f"{TOP}:1: tune{UNREAD}"]}),
    (SIBLING, "tune(Other)", {"Other": [f"{SIBLING}:1: tune{UNREAD}"]}),
    (SIBLING, "tune(Sum)", {"Sum": [f"{SIBLING}:1: tune{UNREAD}"], "Other": [f"{SIBLING}:1: tune{UNREAD}"]}),
    (OWN, "message(tune)", {}),
])
def test_a_call_of_a_helper_with_settings_is_named(ws, place, call, expected):
    more = "macro(tune_more op)\ntune(${op})\ntune_more(${op})\nendmacro()"
    assert draft(ws, {"cmake/b.cmake": TUNE + more, place: call}) == ([], expected)


@pytest.mark.parametrize("name, expected", [
    ("Sum", {"Sum": [SIBLING + ELSEWHERE]}), ("ALL", {"": [SIBLING + ELSEWHERE]}), ("Other", {})])
def test_settings_in_another_operators_folder_are_named(ws, name, expected):
    assert draft(ws, {SIBLING: f"add_ops_compile_options(OP_NAME {name} OPTIONS -DB)"}) == ([], expected)


@pytest.mark.parametrize("top, expected", [("", {}), ("add_subdirectory(other)", {"": [SIBLING + ELSEWHERE]})])
def test_settings_stay_in_a_project_that_is_built_apart(ws, top, expected):
    assert draft(ws, {TOP: top, "other/CMakeLists.txt": "project(other)", SIBLING: FOR_ALL}) == ([], expected)


def test_a_second_operator_of_the_type_keeps_its_settings(ws):
    simple(ws, "v2/sum", "Sum")
    options, doubts = draft(ws, {"v2/sum/CMakeLists.txt": "add_ops_compile_options(OP_NAME Sum OPTIONS -DB)"})
    assert (options, list(doubts)) == ([], ["Sum_2"])


APPEND = "list(APPEND OPTS -DB)"
EXPORT = "set(OPTS -DB PARENT_SCOPE)"


@pytest.mark.parametrize("call, files, options, is_named", [
    ("include(cmake/a.cmake)", {"cmake/a.cmake": APPEND}, ["-DA"], True),
    ("include(a)", {"cmake/a.cmake": "include(${DIR}/b.cmake)", "cmake/b.cmake": "set(OPTS -DB)"}, [], True),
    ("find_package(A)", {"cmake/FindA.cmake": "list(REMOVE_ITEM OPTS -DA)"}, [], True),
    ("f()", {"a.cmake": f"macro(f)\n{APPEND}\nendmacro()"}, ["-DA"], True),
    ("f(OP)", {"a.cmake": "macro(f p)\nset(${p}TS -DB)\nendmacro()"}, [], True),
    ("f()", {"a.cmake": f"function(f)\n{EXPORT}\nendfunction()"}, [], True),
    ("f()", {"a.cmake": f"macro(g)\n{EXPORT}\nendmacro()\nfunction(f)\ng()\nendfunction()"}, [], True),
    ("f()", {"a.cmake": "function(f)\nset(OPTS -DB)\nreturn(PROPAGATE OPTS)\nendfunction()"}, [], True),
    ("add_subdirectory(sub)", {"sub/CMakeLists.txt": EXPORT}, [], True),
    ("add_subdirectory(${EACH})", {"sub/CMakeLists.txt": EXPORT}, [], True),
    ("add_subdirectory(${ROOT}/sub built)", {"lib/sub/CMakeLists.txt": EXPORT}, [], True),
    ("add_subdirectory(sub)", {"lib/sub/CMakeLists.txt": EXPORT}, ["-DA"], False),
    ("include(a.cmake)", {"a.cmake": f"set(MORE ${{OPTS}})\nmacro(f)\n{APPEND}\nendmacro()"}, ["-DA"], False),
    ("include(${TOOLKIT}/ascendc.cmake)", {"a.cmake": APPEND}, ["-DA"], False),
    ("f()", {"a.cmake": f"function(f)\n{APPEND}\nendfunction()"}, ["-DA"], False),
    ("f()", {"a.cmake": f"function(g)\n{EXPORT}\nendfunction()\nfunction(f)\ng()\nendfunction()"}, ["-DA"], False),
    ("add_subdirectory(sub)", {"sub/CMakeLists.txt": APPEND}, ["-DA"], False),
])
def test_a_variable_is_trusted_unless_other_code_may_change_it(ws, call, files, options, is_named):
    top = f"set(OPTS -DA)\n{call}\nadd_ops_compile_options(ALL OPTIONS ${{OPTS}})"
    doubts = {"": [TOP + ":3: only CMake can decide on these options: ${OPTS}"]} if is_named else {}
    assert draft(ws, {TOP: top, **files}) == (options, doubts)


def test_a_tiling_folder_that_is_uncertain_is_named(ws):
    files = {OWN: "add_modules_sources(COMPUTE_UNIT ascend910b TILING_DIR ${DIRS})"}
    assert draft(ws, files) == ([], {})
    _, doubts = draft(ws, {**files, "sum/op_host/arch35/tiling.cpp": ""})
    assert doubts == {"Sum": [f"check 'tiling_header': {OWN}:1: only CMake can decide on this TILING_DIR"]}


@pytest.mark.parametrize("before, is_certain", [
    ("if(A)\nreturn()\nendif()", False),
    ("macro(stop)\nreturn()\nendmacro()\nstop()", False),
    ("macro(stop)\nreturn()\nendmacro()", True),
    ("macro(add_all_modules_sources)\nreturn()\nendmacro()\nadd_all_modules_sources()", True),
    ("function(f)\nreturn()\nendfunction()\nf()", True),
    ("include(${CMAKE_SOURCE_DIR}/stop.cmake)", True),
])
def test_options_after_a_return_are_uncertain(ws, before, is_certain):
    options, doubts = draft(ws, {"stop.cmake": "return()",
                                 OWN: f"add_ops_compile_options(ALL OPTIONS -DA)\n{before}\n{FOR_ALL}"})
    assert options == (["-DA", "-DB"] if is_certain else ["-DA"])
    assert ("these options: -DB" in str(doubts)) != is_certain


@pytest.mark.parametrize("text", [
    f"#[[\n{FOR_ALL}\n]]", f"#[=[\n]]\n{FOR_ALL}\n]=]", f"#[==[ ]=]\n{FOR_ALL} ]==]",
    f"message([=[ )\n{FOR_ALL} ]=])", f"set(A b# ) {FOR_ALL}\n)", "#[= no bracket",
])
def test_comments_and_brackets_hold_no_calls(ws, text):
    assert draft(ws, {OWN: text + "\nadd_ops_compile_options(Sum OPTIONS [[-DA]])"}) == (["-DA"], {})


LIBRARY = "ascendc_library(k STATIC ${FILES})\n"
DEFINE = "ascendc_compile_definitions(k PRIVATE B)\n"
FILES = "set(FILES a/op_kernel/a.cpp)\n"
HELPER = ("function(lib name)\nascendc_library(${name} STATIC ${ARGN})\n"
          "ascendc_compile_definitions(${name} PRIVATE B)\nendfunction()")


@pytest.mark.parametrize("top, included, places", [
    ("file(GLOB FILES ${CMAKE_CURRENT_SOURCE_DIR}/a/op_kernel/*.cpp)\n" + LIBRARY + DEFINE, "", [TOP + ":3"]),
    ("file(GLOB_RECURSE FILES CONFIGURE_DEPENDS a/a.cpp)\n" + LIBRARY + DEFINE, "", [TOP + ":3"]),
    ("file(GLOB FILES ${ROOT}/*/op_kernel/*.cpp)\n" + LIBRARY + DEFINE, "", [TOP + ":3"] * 2),
    ("file(GLOB FILES kernels/*.cpp)\n" + LIBRARY + DEFINE, "", []),
    (LIBRARY + DEFINE, "", [TOP + ":2"] * 2),
    (LIBRARY + DEFINE + "ascendc_library(second b/op_kernel/b.cpp)", "", [TOP + ":2"]),
    (LIBRARY, "", []),
    (FILES + "include(lib.cmake)", LIBRARY + DEFINE, ["lib.cmake:2"] * 2),
    (FILES + LIBRARY + "include(lib.cmake)", DEFINE, ["lib.cmake:1"]),
    (FILES + LIBRARY + "if(A)\nreturn()\nendif()\n" + DEFINE, "", [TOP + ":6"]),
    ("lib(k a/op_kernel/a.cpp)\nlib(second b/op_kernel/b.cpp)", HELPER, [TOP + ":1", TOP + ":2"]),
])
def test_the_options_of_a_library_that_may_hold_the_source_are_named(ws, top, included, places):
    for name in "ab":
        ws.write(f"{name}/op_kernel/{name}.cpp", KERNEL % (name, ""))
    ws.write(TOP, top)
    ws.write("lib.cmake", included)
    kernels, doubts = init(ws)
    assert not any("options" in kernel for kernel in kernels)
    assert [line.strip() for line in doubts.splitlines() if "CMake" in line] == [
        f"# TODO: {place}: only CMake can decide on these options: -DB" for place in places]
