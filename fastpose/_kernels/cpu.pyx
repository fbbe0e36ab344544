"""Chooses the CPU target that every kernel runs on."""

import os


cdef extern from "cpu.h":
    const char* FP_TARGET_NAMES
    unsigned find_runnable_targets()


cdef list NAMES = FP_TARGET_NAMES.decode().split()
cdef unsigned RUNNABLE = find_runnable_targets()


def runnable_targets():
    """The targets that this CPU runs, slowest first."""
    return [name for i, name in enumerate(NAMES) if RUNNABLE >> i & 1]


def current_target():
    return NAMES[target]


def use_target(name):
    global target
    names = runnable_targets()
    if name not in names:
        raise ValueError(f"FASTPOSE_TARGET is {name!r}, but this CPU runs {', '.join(names)}")
    target = NAMES.index(name)


use_target(os.environ.get("FASTPOSE_TARGET", "").lower() or runnable_targets().pop())
