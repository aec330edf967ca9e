"""A project shaped like an operator build, for kiln and for Ninja: one big header, and one compile per key."""
import itertools
import json
import random
from dataclasses import dataclass
from pathlib import Path

STANDARD_HEADERS = "algorithm array cmath cstddef cstdint limits tuple type_traits utility".split()
TEMPLATES_PER_HEADER = 10
CALLS_PER_KEY = 12

BASE = """
template <class T> struct Tile {
  T* data;
  T load(uint32_t at) const { return data[at]; }
  void store(uint32_t at, T value) { data[at] = value; }
};
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
"""

TEMPLATE = """
/**
 * Blends one tile of `from` into `to`. Whole blocks of Width items are done first, and a
 * remainder is copied. This is operation {name}; its constants make each operation distinct.
 */
template <class T, int Width, bool Clamped = false>
struct {name} {{
  using Wide = std::conditional_t<std::is_floating_point<T>::value, float, int64_t>;
  static constexpr int kBlocks = (Width + {a}) / {b} + 1;
  static_assert(Width > 0, "the width of {name} must be positive");
  static inline Wide blend(Wide left, Wide right) {{
    if constexpr (Clamped) {{ return std::min<Wide>(left * Wide({a}), right + Wide({c})); }}
    return left * Wide({b}) + std::max<Wide>(right, Wide({c}));
  }}
  static inline void apply(Tile<T>& to, const Tile<T>& from, uint32_t count) {{
    for (uint32_t at = 0; at < count / Width * Width; ++at) {{
      to.store(at, static_cast<T>(blend(from.load(at), to.load(at)) + kBlocks));
    }}
    if (count % Width != 0) {{ to.store(count - 1, from.load(0)); }}
  }}
}};
"""


def guarded(name: str, body: str) -> str:
    return f"#ifndef {name}\n#define {name}\n{body}#endif\n"


@dataclass
class Workload:
    folder: Path
    compiler: str = "clang++"
    kernels: int = 1
    keys: int = 32
    headers: int = 300
    # With empty headers a build has the same files to check, and is quick to make for the first time.
    empty: bool = False
    # Each gives a binary of its own. The source never looks at them, so their compiles are twins.
    dtypes: tuple[str, ...] = ()

    def write(self) -> "Workload":
        rng = random.Random(1)
        self.write_headers(rng)
        for kernel in range(self.kernels):
            (self.folder / f"op{kernel}.cpp").write_text(self.source(rng, kernel))
        self.write_project("kiln.yaml", {})
        self.write_project("plain.yaml", {"prefix_header": "none"})
        self.write_ninja()
        return self

    def write_headers(self, rng: random.Random) -> None:
        include = self.folder / "include"
        (include / "impl").mkdir(parents=True)
        standard = "".join(f"#include <{name}>\n" for name in STANDARD_HEADERS)
        (include / "base.h").write_text(guarded("BASE_H", "" if self.empty else standard + BASE))
        for header in range(self.headers):
            templates = [TEMPLATE.format(name=f"Op{header}_{i}", a=rng.randint(2, 99), b=rng.randint(2, 99), c=rng.randint(2, 999))
                         for i in range(0 if self.empty else TEMPLATES_PER_HEADER)]
            (include / f"impl/part{header}.h").write_text(guarded(f"PART{header}_H", '#include "base.h"\n' + "".join(templates)))
        parts = "".join(f'#include "impl/part{header}.h"\n' for header in range(self.headers))
        (include / "library.h").write_text(guarded("LIBRARY_H", parts))

    def source(self, rng: random.Random, kernel: int) -> str:
        if self.empty:
            return f'#include "library.h"\nextern "C" int run() {{ return TILING_KEY_VAR + {kernel}; }}\n'
        text = '#include "library.h"\nextern "C" void run(float* x, float* y, uint32_t n) {\n  Tile<float> from{x}, to{y};\n'
        for key in range(self.keys):
            arguments = f"<float, {8 << key % 4}, {'true' if key & 4 else 'false'}>"
            calls = (f"    Op{rng.randrange(self.headers)}_{rng.randrange(TEMPLATES_PER_HEADER)}{arguments}::apply(to, from, n);\n"
                     for _ in range(CALLS_PER_KEY))
            text += f"  if (TILING_KEY_IS({key})) {{\n{''.join(calls)}  }}\n"
        return text + "}\n"

    def write_project(self, name: str, more: dict[str, str]) -> None:
        defaults: dict[str, object] = {"entry": "run", "include_dirs": ["include"], **more}
        if self.dtypes:
            defaults["inputs"] = [{"name": "x", "dtype": self.dtypes}]
        kernels = "".join(f"  - {{name: op{i}, source: op{i}.cpp, tiling_keys: {list(range(self.keys))}}}\n" for i in range(self.kernels))
        (self.folder / name).write_text(f"socs: [host]\ndefaults: {json.dumps(defaults)}\nkernels:\n{kernels}")

    def write_ninja(self) -> None:
        lines = [f"rule cc\n  command = $$LAUNCHER {self.compiler} -std=c++17 -O2 -fPIC -Iinclude $defines -MD -MF $out.d -c $in -o $out",
                 "  depfile = $out.d\n  deps = gcc", f"rule link\n  command = {self.compiler} -shared $in -o $out"]
        for kernel, dtype in itertools.product(range(self.kernels), self.dtypes or [""]):
            binary = f"op{kernel}{dtype}"
            objects = [f"obj/{binary}_{key}.o" for key in range(self.keys)]
            for key, name in enumerate(objects):
                defines = f"-DTILING_KEY_VAR={key}UL -Drun={binary}_{key}" + (f" -DDTYPE_X={dtype}" if dtype else "")
                lines.append(f"build {name}: cc op{kernel}.cpp\n  defines = {defines}")
            lines.append(f"build obj/{binary}.so: link {' '.join(objects)}")
        (self.folder / "build.ninja").write_text("\n".join(lines) + "\n")
