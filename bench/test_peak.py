"""The share of the CPU's multiply-add peak that the main routines reach."""

import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
TARGET_FLAGS = {
    "avx2": "-mavx2 -mfma",
    "avx_vnni": "-mavx2 -mfma -mavxvnni",
    "avx512": "-mavx512bw -mavx512dq -mavx512vl -mavx512vnni -mfma",
    "neon": "",
    "neon_dot": "-march=armv8.2-a+dotprod",
}

# A dot-product instruction does four byte products in a float's slot; without one, it takes two.
BYTES_PER_FLOAT = {"avx2": 2, "avx_vnni": 4, "avx512": 4, "neon": 2, "neon_dot": 4}


def test_share_of_peak(benchmark, note, target, tmp_path):
    if target == "plain":
        pytest.skip("plain C has no peak of its own")
    is_clang = "clang" in subprocess.check_output(["cc", "--version"], text=True)
    flags = [
        "-O3",
        *TARGET_FLAGS[target].split(),
        "-ffp-contract=off",
        *([] if is_clang else ["-fno-tree-pre"]),
    ]
    macros = [f"-DFP_TARGET={target}", f"-DFP_VECTOR_{target.upper()}", f"-I{HERE.parent / 'csrc'}"]
    subprocess.run(
        ["cc", *flags, *macros, HERE / "peak.c", "-o", tmp_path / "peak", "-lm"], check=True
    )

    output = benchmark.pedantic(subprocess.check_output, (tmp_path / "peak",), {"text": True})
    rows = [line.split("\t") for line in output.splitlines()]
    peaks = {kind: float(rate) for name, kind, rate in rows if name == "peak"}
    peaks["int8"] = peaks["float"] * BYTES_PER_FLOAT[target]
    shares = [
        f"{name} {float(rate) / peaks[kind]:.0%}" for name, kind, rate in rows if name != "peak"
    ]
    note(
        f"Share of {target}'s peak ({peaks['int8'] / 1e9:.0f} G int8 and "
        f"{peaks['float'] / 1e9:.0f} G float multiply-adds a second): {'; '.join(shares)}"
    )
