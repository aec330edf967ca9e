"""Lays out a stand-in toolkit, tells its programs how to behave, and reads their log."""
import functools
import json
import platform
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOST = f"{platform.machine()}-linux"
RELEASES = {"8.1": "8.1.RC1", "8.5": "8.5.0", "9.0": "9.0.0", "9.1": "9.1.0"}
PROGRAMS = ("bisheng", "ccec", "ld.lld", "llvm-objcopy")
SANITIZED_ARCHS = ("dav-c220-cube", "dav-c220-vec", "dav-m200", "dav-m200-vec")
SIMULATED_CHIPS = ("Ascend910A", "Ascend910B1", "Ascend910_9391", "Ascend310P1", "Ascend310B1", "Ascend950PR_9599")
EMPTY_ARCHIVE = "!<arch>\n"  # Linkers go by content, so this also serves as an empty lib*.so.


@functools.lru_cache(maxsize=None)
def host_tools():
    tools = {name: shutil.which(name) for name in ("clang++", "ld.lld", "llvm-objcopy", "as")}
    missing = [name for name, path in tools.items() if not path]
    assert not missing, f"the stand-in toolkit needs {missing}; run scripts/install-packages"
    libc = subprocess.check_output([tools["clang++"], "-print-file-name=libc.so.6"], text=True)
    return {**tools, "libc": libc.strip()}


class Toolkit:
    """The tree of CANN `release` in the folder `root`. It keeps its settings and log in root/standin."""

    def __init__(self, root, release="9.1"):
        self.root = Path(root).resolve()
        self.release = release
        self.host = self.root / HOST
        self.bin = self.host / "ccec_compiler/bin"
        self.headers = self.host / ("asc/include" if release != "8.1" else "tikcpp/tikcfw")
        self._settings = {"release": RELEASES[release], "tools": host_tools(), "faults": [], "words": {}}
        self._lay_out_programs()
        self._lay_out_headers()
        self._lay_out_libraries()
        self._save()
        self.clear_calls()

    # What the programs do

    def fail(self, text="", *, stage="compile", status=1, signal=None, hang=False, when=(), cured_by=(), times=None):
        """Makes calls of `stage` print `text` and leave no output: they exit with `status`, die by `signal` or hang.

        This holds for the first `times` calls that have all the arguments `when` and not all of `cured_by`.
        The stages are preprocess, probe, compile, link, objcopy and query.
        """
        self._add_fault(text, stage, when, cured_by, times, ending=dict(status=status, signal=signal, hang=hang))

    def warn(self, text, *, stage="compile", when=()):
        """Makes calls print `text` and then do their work."""
        self._add_fault(text, stage, when, (), None, ending=None)

    def recover(self):
        """Undoes every fail() and warn()."""
        self._settings["faults"] = []
        for counter in (self.root / "standin").glob("fault-*"):
            counter.unlink()
        self._save()

    def set_probe_words(self, words):
        """Gives the core-type probe its .text: {"dav-c220-vec": hex bytes in file order}. The default is zeros."""
        self._settings["words"] = words
        self._save()

    # What they were asked

    def records(self):
        """Every call so far, in order of start, as {"argv", "stage", "cwd", "pid"}."""
        return [json.loads(line) for line in (self.root / "standin/calls.jsonl").read_text().splitlines()]

    def calls(self, stage=None):
        """The argument lists of the calls of `stage`, or of all. Each starts with the program's bare name."""
        return [record["argv"] for record in self.records() if stage in (None, record["stage"])]

    def compiles(self):
        return self.calls("compile")

    def links(self):
        return self.calls("link")

    def clear_calls(self):
        self._write("standin/calls.jsonl")

    def _add_fault(self, text, stage, when, cured_by, times, ending):
        when, cured_by = ([args] if isinstance(args, str) else list(args) for args in (when, cured_by))
        self._settings["faults"].append(
            dict(text=text, stage=stage, when=when, cured_by=cured_by, times=times, ending=ending))
        self._save()

    def _save(self):
        self._write("standin/settings.json", json.dumps(self._settings))

    def _write(self, path, text=""):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def _link(self, path, target):
        """A relative link, so that the tree can be moved."""
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).symlink_to("../" * path.count("/") + f"{HOST}/{target}")

    def _lay_out_programs(self):
        release = RELEASES[self.release]
        script = (f"#!{sys.executable} -ISB\n# CANN {release}\n"
                  f"import sys\nsys.path.insert(0, {str(HERE)!r})\nimport programs\nprograms.main()\n")
        for name in PROGRAMS:
            self._write(self.bin / name, script).chmod(0o755)
        self._link("compiler/ccec_compiler", "ccec_compiler")
        self._link("tools/ccec_compiler", "ccec_compiler")
        if self.release != "8.1":
            self._link("tools/bisheng_compiler", "ccec_compiler")
            self._link("bin", "ccec_compiler/bin")
        self._write(self.host / "ascend_toolkit_install.info", f"version={release}\n")
        number, folder = ("7.7.0.1.238", release) if self.release == "8.1" else (release, "cann")
        self._write("compiler/version.info", f"Version={number}\nversion_dir={folder}\n")

    def _lay_out_headers(self):
        common = self.host / "include"
        self._link("include", "include")
        self._link("compiler/tikcpp", "tikcpp")
        for name, folder in {"kernel_operator.h": self.headers,
                             "matmul_intf.h": self.headers / "lib",
                             "cce_builtins.h": self.host / "ccec_compiler/include",
                             "kernel_tiling.h": common / "kernel_tiling",
                             "template_argument.h": common / "ascendc/host_api/tiling",
                             "stub_def.h": self.root / "tools/tikicpulib/lib/include"}.items():
            self._write(folder / name, (HERE / "include" / name).read_text())
        self._write(common / "standin_release.h", f"#define STANDIN_RELEASE {self.release.replace('.', '')}\n")
        self._write(common / "version" / ("asc_devkit_version.h" if self.release != "8.1" else "cann_version.h"))
        folders = ["tikcpp/tikcfw/impl", "tikcpp/tikcfw/interface"]
        if self.release != "8.1":
            apis = ("adv_api", "basic_api/reg_compute", "c_api", "simt_api", "utils")
            folders += [f"asc/{side}/{api}" for side in ("impl", "include") for api in apis]
            folders += ["asc/include/aicpu_api", "ascendc/act"]
        for folder in folders:
            (self.host / folder).mkdir(parents=True, exist_ok=True)

    def _lay_out_libraries(self):
        for arch in SANITIZED_ARCHS:
            self._write(f"tools/mssanitizer/lib64/libsanitizer_stub_{arch}.a", EMPTY_ARCHIVE)
        self._link("lib64", "lib64")
        for name in ("c_sec", "runtime", "ascendcl", "register", "error_manager", "profapi", "ge_common_base",
                     "unified_dlog", "mmpa", "ascend_dump"):
            self._write(self.host / f"lib64/lib{name}.so", EMPTY_ARCHIVE)
        family, per_chip = ("cpudebug", "cpudebug") if self.release != "8.1" else ("tikicpulib", "tikcpp_debug")
        for name in (f"{family}_stubreg", f"{family}_cceprint", f"{family}_npuchk", "ascendc_acl_stub"):
            self._write(f"tools/tikicpulib/lib/lib{name}.so", EMPTY_ARCHIVE)
        for chip in SIMULATED_CHIPS:
            self._write(f"tools/tikicpulib/lib/{chip}/lib{per_chip}.so", EMPTY_ARCHIVE)
            for name in ("pem_davinci", "_pvmodel"):
                self._write(f"tools/simulator/{chip}/lib/lib{name}.so", EMPTY_ARCHIVE)
