"""Compiles each file of csrc/ once for each CPU target, and links the Cython modules to them."""

import os
import platform
import subprocess
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.modified import newer_group

# Target: (flags for gcc and clang, flags for MSVC). The order is that of csrc/dispatch.h.
X86_TARGETS = {
    "plain": ("", ""),
    "avx2": ("-mavx2 -mfma", "/arch:AVX2"),
    "avx_vnni": ("-mavx2 -mfma -mavxvnni", "/arch:AVX2"),
    "avx512": ("-mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni -mfma", "/arch:AVX512"),
}
ARM_TARGETS = {"plain": ("", ""), "neon": ("", ""), "neon_dot": ("-march=armv8.2-a+dotprod", "")}
TARGETS = {
    "x86_64": X86_TARGETS,
    "amd64": X86_TARGETS,
    "aarch64": ARM_TARGETS,
    "arm64": ARM_TARGETS,
}
MACHINE = sysconfig.get_platform().rpartition("-")[2]
if MACHINE == "universal2":  # the targets' flags suit one architecture at a time
    MACHINE = platform.machine()
    os.environ["ARCHFLAGS"] = f"-arch {MACHINE}"

# The compiler may not fuse multiplies and adds by itself: every target must round alike.
UNIX_FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"]
# Without the first, gcc copies each int8 sum between registers, at nearly half the speed.
OPTIONAL_FLAGS = ("-fno-tree-pre", "-mavxvnni")
HEADERS = [str(path) for path in Path("csrc").glob("*.h")]
CHECKED = os.environ.get("FASTPOSE_BOUNDS_CHECK") == "1"


class BuildForEveryTarget(build_ext):
    def build_extensions(self) -> None:
        msvc = self.compiler.compiler_type == "msvc"
        common = ["/O2", "/std:c11"] if msvc else self.usable([*UNIX_FLAGS, "-fno-tree-pre"])
        objects = [
            self.compile_for(target, source, common + self.usable(flags[msvc].split()))
            for target, flags in TARGETS.get(MACHINE, {"plain": ("", "")}).items()
            for source in sorted(Path("csrc").glob("*.c"))
        ]
        library = self.compiler.library_filename("routines", output_dir=self.build_temp)
        Path(library).unlink(missing_ok=True)  # an archive would keep objects that are gone
        self.compiler.create_static_lib(objects, "routines", self.build_temp)
        for extension in self.extensions:
            extension.extra_compile_args = common
            extension.extra_objects = [library]
        super().build_extensions()

    def usable(self, flags: list[str]) -> list[str]:
        """The flags, less the optional ones that this compiler does not know."""
        probe = ["-Werror", "-E", "-x", "c", os.devnull]
        return [
            flag
            for flag in flags
            if flag not in OPTIONAL_FLAGS
            or not subprocess.run(
                [*self.compiler.compiler_so, flag, *probe], capture_output=True
            ).returncode
        ]

    def compile_for(self, target: str, source: Path, flags: list[str]) -> str:
        # Each object needs a name of its own, or an archive would keep only one of them.
        wrapper = Path(self.build_temp, f"{source.stem}_{target}.c")
        built = Path(self.compiler.object_filenames([str(wrapper)])[0])
        if self.force or newer_group([source, *HEADERS], built):
            wrapper.parent.mkdir(parents=True, exist_ok=True)
            wrapper.write_text(f'#include "{source.name}"\n')
            macros = [("FP_TARGET", target), (f"FP_VECTOR_{target.upper()}", None)]
            self.compiler.compile([str(wrapper)], None, macros, ["csrc"], extra_postargs=flags)
        return str(built)


def kernel(name: str, sources: list[str]) -> Extension:
    return Extension(
        f"fastpose._kernels.{name}",
        sources,
        include_dirs=["csrc"],
        depends=[path.as_posix() for path in Path("csrc").iterdir()],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        libraries=[] if sys.platform == "win32" else ["m"],
        py_limited_api=True,
    )


modules = sorted(Path("fastpose/_kernels").glob("*.pyx"))
extensions = [kernel(path.stem, [path.as_posix()]) for path in modules]
extensions.append(kernel("_shared", ["fastpose/_kernels/_shared.c"]))

setup(
    ext_modules=cythonize(
        extensions,
        # One copy of the memoryview code for all modules: a smaller wheel and a quicker import.
        shared_utility_qualified_name="fastpose._kernels._shared",
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "initializedcheck": False,
            "auto_pickle": False,
        },
    ),
    cmdclass={"build_ext": BuildForEveryTarget},
    options={"bdist_wheel": {"py_limited_api": "cp311"}, "build_ext": {"parallel": os.cpu_count()}},
)
