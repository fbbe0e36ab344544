"""Routines are written once, so NEON is right if its primitives are. This checks them from x86."""

import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CROSS_COMPILER, EMULATOR = "aarch64-linux-gnu-gcc", "qemu-aarch64"


def checksums(program, compiler, flags, emulator=()):
    options = ["-O2", "-ffp-contract=off", f"-I{HERE.parents[1] / 'csrc'}", *flags]
    subprocess.run([compiler, *options, HERE / "primitives.c", "-o", program, "-lm"], check=True)
    return subprocess.check_output([*emulator, program], text=True).splitlines()


@pytest.mark.skipif(
    not (shutil.which(CROSS_COMPILER) and shutil.which(EMULATOR)),
    reason=f"needs {CROSS_COMPILER} and {EMULATOR}",
)
@pytest.mark.parametrize(
    "flags", ["-DFP_VECTOR_NEON", "-DFP_VECTOR_NEON_DOT -march=armv8.2-a+dotprod"]
)
def test_neon_matches_plain_c_to_the_bit(tmp_path, flags):
    found = checksums(tmp_path / "neon", CROSS_COMPILER, ["-static", *flags.split()], [EMULATOR])
    assert len(found) > 20
    assert found == checksums(tmp_path / "plain", "cc", [])
