"""The JSON Schemas say what kiln really accepts."""
import json
import re

import jsonschema
import pytest
import yaml
from workspace import REPO

SCHEMAS = {file.name: json.loads(file.read_text()) for file in (REPO / "schemas").glob("*.json")}
X = "qqqqqqqqqqqq"  # So unlike any key that kiln lists them all.
STEP = {"run": ["cp", "${input}", "${output}"], "output": "copy"}


def errors(schema, document):
    resolver = jsonschema.RefResolver(schema, SCHEMAS[schema], store=SCHEMAS)
    validator = jsonschema.Draft202012Validator(SCHEMAS[schema], resolver=resolver)
    return [error.message for error in validator.iter_errors(document)]


def shipped(pattern):
    return sorted(file for folder in ("configs", "examples") for file in (REPO / folder).rglob(pattern))


@pytest.mark.parametrize("schema, pattern", [
    ("project.json", "kiln.yaml"), ("profile.json", "socs/*.yaml"), ("toolchain.json", "toolchains/*.yaml")])
def test_all_that_ships_is_valid(schema, pattern):
    jsonschema.Draft202012Validator.check_schema(SCHEMAS[schema])
    files = shipped(pattern)
    assert len(files) > 3
    for file in files:
        assert errors(schema, yaml.safe_load(file.read_text())) == [], file


def test_the_names_and_the_operator_compilers_defaults_are_valid():
    names, defaults = (yaml.safe_load((REPO / "configs" / name).read_text())
                       for name in ("names.yaml", "operators/defaults.yaml"))
    assert errors("names.json", names) == errors("profile.json", {"name": "host", **defaults}) == []


def project(**keys):
    return {"kernels": [{"name": "K", "source": "k.cpp", **keys}]}


def profile(**keys):
    return {"name": "host", **keys}


@pytest.mark.parametrize("schema, place, document", [
    ("project.json", "properties", {**project(), X: 1}),
    ("project.json", "$defs/keys/properties", project(**{X: 1})),
    ("project.json", "$defs/keys/properties/static_shape/properties", project(static_shape={X: 1})),
    ("project.json", "$defs/keys/properties/retry/enum", project(retry=X)),
    ("project.json", "$defs/keys/properties/language/enum", project(language=X)),
    ("project.json", "$defs/keys/properties/debug_level/enum", project(debug_level=X)),
    ("project.json", "$defs/debug_word/enum", project(debug=[X])),
    ("project.json", "$defs/tiling_key/properties", project(tiling_keys=[{"key": 1, X: 1}], toolchain="bisheng")),
    ("project.json", "$defs/operand/properties", project(inputs=[{X: 1}])),
    ("project.json", "$defs/operand/properties/param/enum", project(inputs=[{"name": "x", "param": X}])),
    ("project.json", "$defs/attribute/properties", project(attrs=[{X: 1}])),
    ("project.json", "$defs/attribute/properties/type/enum", project(attrs=[{"name": "x", "type": X}])),
    ("profile.json", "properties", profile(**{X: 1})),
    ("profile.json", "$defs/settings/properties", profile(toolchains={"host": {X: 1}})),
    ("profile.json", "$defs/edit/properties", profile(flags={"compile": [{X: 1}]})),
    ("profile.json", "$defs/rule/properties", profile(retry=[{X: 1}])),
    ("profile.json", "$defs/rule/properties/kind/enum", profile(retry=[{"name": "r", "kind": X}])),
    ("profile.json", "$defs/stage/enum", profile(retry=[{"name": "r", "stages": [X]}])),
    ("project.json", "$defs/later_step/properties", project(after_link=[{X: 1}])),
    ("profile.json", "$defs/later_step/properties", profile(after_link=[{X: 1}])),
    ("profile.json", "$defs/later_step/properties/dependencies/enum", profile(after_link={**STEP, "dependencies": X})),
    ("toolchain.json", "properties", {X: 1}),
    ("toolchain.json", "$defs/step/properties", {"steps": [{X: 1}]}),
    ("toolchain.json", "$defs/step/properties/stage/enum", {"steps": [{**STEP, "stage": X}]}),
    ("toolchain.json", "properties/toolkit/properties", {"steps": {**STEP, "stage": "link"}, "toolkit": {X: 1}}),
    ("names.json", "properties", {X: 1}),
])
def test_kiln_and_the_schema_know_the_same_words(ws, toolkit, schema, place, document):
    ws.write("k.cpp")
    ws.write("kiln.yaml", json.dumps(project()))
    file = {"project.json": "kiln.yaml", "profile.json": "mine/host.yaml", "toolchain.json": "mine/toolchains/host.yaml",
            "names.json": "mine/names.yaml"}
    ws.write(file[schema], json.dumps(document))
    soc = "910B" if schema in ("project.json", "names.json") else "host"
    refusal = ws.kiln("plan", "--soc", soc, status=2, KILN_PROFILE_PATH="mine").stderr
    words = SCHEMAS[schema]
    for step in place.split("/"):
        words = words[step]
    assert set(re.search("expected one of: (.*)", refusal)[1].split(", ")) == {str(word) for word in words}
    assert errors(schema, document)


@pytest.mark.parametrize("document", [
    {**project(), "defaults": {"name": "K"}}, project(per_soc={"host": {"socs": ["host"]}}), project(name="1st"),
    project(timeout=-1), project(sanitizer="maybe"), {**project(), "format": 2}])
def test_both_refuse(ws, document):
    ws.write("k.cpp")
    ws.write("kiln.yaml", json.dumps(document))
    ws.kiln("plan", "--soc", "host", status=2)
    assert errors("project.json", document)
