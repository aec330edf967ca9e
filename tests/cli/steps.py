"""Helpers for the suites on steps that are written in YAML."""
import json

# Writes its other arguments, one to a line, into the last.
ECHO = '#!/bin/sh\nfor last; do :; done\nwhile [ $# -gt 1 ]; do printf "%s\\n" "$1"; shift; done > "$last"\n'
# Writes its second argument with the first after it, into the third.
STAMP = '#!/bin/sh\n{ cat "$2"; printf %s "$1"; } > "$3"\n'
HASH = '#!/bin/sh\nsha256sum < "$1" | cut -c1-64 > "$2"\n'
COMPILE = {"stage": "compile", "output": "${name}_${key}.o",
           "run": ["gcc", "${flags.compile}", "${defines}", "${include_dirs}", "${options}", "-DKEY=${key}",
                   "-Dk=${name}_${key}", "-c", "${source}", "-o", "${output}"]}
LINK = {"stage": "link", "output": "${name}.so", "run": ["gcc", "-shared", "${flags.link}", "${inputs}", "-o", "${output}"]}


def use_profiles(ws):
    ws.env["KILN_PROFILE_PATH"] = str(ws.dir / "p")
    for name, text in {"echo": ECHO, "stamp": STAMP, "hash": HASH}.items():
        ws.write(f"p/{name}", text, executable=True)
        ws.write(f"p/toolchains/{name}", text, executable=True)


def profile(ws, name="host", **keys):
    return ws.write(f"p/{name}.yaml", json.dumps({"name": name, **keys}, indent=1))


def toolchain(ws, *steps, **keys):
    """Writes the toolchain `mine`, and the SoC `chip` that has it."""
    profile(ws, "chip", toolchain="mine")
    settings = {"flags": {"compile": ["-fPIC"]}, "steps": [COMPILE, LINK]} if not steps else {"steps": steps}
    return ws.write("p/toolchains/mine.yaml", json.dumps({**settings, **keys}, indent=1))


def echo(*words, stage="link", output="${name}.txt", **keys):
    return {"stage": stage, "run": ["${profile_dir}/echo", *words, "${output}"], "output": output, **keys}


def stamp(text, **keys):
    return {"name": text, "run": ["${profile_dir}/stamp", text, "${input}", "${output}"], **keys}


def checksum(**keys):
    return {"name": "sum", "run": ["${profile_dir}/hash", "${input}", "${output}"], "output": "${name}.sum", **keys}


def jobs_run(ws, *args, **options):
    """Builds, and returns the stage and variant of each job that was not cached."""
    ws.kiln("build", "--report", ws.root / "report.json", *args, **options)
    jobs = json.loads((ws.root / "report.json").read_text())["jobs"]
    return [f"{job['stage']} {job['variant']}".strip() for job in jobs if not job["cached"]]
