"""Builds the compiled core. Without a compiler the install goes on, and LightGBM scores."""

import os
import sys
from pathlib import Path

import nanobind
from setuptools import Extension, setup

NANOBIND = Path(nanobind.__file__).parent
INCLUDES = [NANOBIND / name for name in ("include", "src", "ext/robin_map/include")]
if sys.platform == "win32":
    flags = ["/std:c++20", *(f"/I{folder}" for folder in INCLUDES)]
else:
    flags = ["-std=c++20", "-g0", "-fvisibility=hidden", "-fno-strict-aliasing"]
    flags += [] if "-O" in os.environ.get("CXXFLAGS", "") else ["-O3"]
    flags += ["-ffp-contract=off"]  # so that every processor rounds alike
    flags += [f"-isystem{folder}" for folder in INCLUDES]  # their warnings are not ours

core = Extension(
    "lifebelt.model.trees._core",
    sources=["core/module.cpp", "core/nanobind.cpp"],
    depends=sorted(path.as_posix() for path in Path("core").glob("*.hpp")),
    extra_compile_args=flags,
    optional=not os.environ.get("REQUIRE_CORE"),
)
setup(ext_modules=[core])
