"""Instructions, flash and stack of exported C on a Cortex-M4F, which Unicorn emulates.

It needs Debian's gcc-arm-none-eabi and libnewlib-arm-none-eabi, or the like. Models are fitted to 16 KiB.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import unicorn
from unicorn import arm_const as arm

from opticom import OpticomRegressor

from .functions import FUNCTIONS
from .shared import ROOT, markdown, publish
from .tasks import Floats

PROCESSOR = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
FLAGS = [*PROCESSOR, "-O2", "-ffunction-sections", "-fdata-sections"]
FLASH, RAM, MEMORY = 0x8000, 0x2000_0000, 1 << 20
ROWS = 20


def tool(name: str, *words: str | Path) -> str:
    return subprocess.run([f"arm-none-eabi-{name}", *words], check=True, capture_output=True, text=True).stdout


def flash_bytes(path: Path) -> int:
    text, data = tool("size", path).splitlines()[1].split()[:2]
    return int(text) + int(data)


def call(image: bytes, entry: int, row: Floats) -> tuple[float, int, int]:
    """The result of a function of one row, its instructions, and the bytes of its stack."""
    core = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS)
    core.ctl_set_cpu_model(arm.UC_CPU_ARM_CORTEX_M4)
    for start in (0, RAM):
        core.mem_map(start, MEMORY)
    core.mem_write(FLASH, image)
    core.mem_write(RAM, row.tobytes())
    for register, value in [(arm.UC_ARM_REG_R0, RAM), (arm.UC_ARM_REG_SP, RAM + MEMORY), (arm.UC_ARM_REG_LR, 0x101)]:
        core.reg_write(register, value)
    pointers: list[int] = []
    core.hook_add(unicorn.UC_HOOK_CODE, lambda *_: pointers.append(core.reg_read(arm.UC_ARM_REG_SP)))
    core.emu_start(entry | 1, 0x100)
    result = np.array([core.reg_read(arm.UC_ARM_REG_D0)], np.uint64).view(row.dtype)[0]
    return float(result), len(pointers), RAM + MEMORY - min(pointers)


def measure(source: str, rows: Floats, expected: Floats) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        code, compiled, linked, image = (Path(folder, f"model.{suffix}") for suffix in ("c", "o", "elf", "bin"))
        code.write_text(source, "utf-8")
        tool("gcc", *FLAGS, "-c", code, "-o", compiled)
        linking = ["-nostartfiles", "--specs=nano.specs", "-Wl,--gc-sections,-e,opticom_predict"]
        tool("gcc", *FLAGS, *linking, compiled, "-lm", "-o", linked)
        tool("objcopy", "-O", "binary", linked, image)
        symbols = {line.split()[-1]: line.split()[0] for line in tool("nm", linked).splitlines()}
        calls = np.array([call(image.read_bytes(), int(symbols["opticom_predict"], 16), row) for row in rows])
        error = np.abs(calls[:, 0] - expected).max() / expected.std()
        sizes = [calls[:, 1].mean(), flash_bytes(compiled), flash_bytes(linked), calls[:, 2].max()]
        return [*(f"{size:,.0f}" for size in sizes), f"{error:.0e}"]


def tables() -> Iterator[tuple[str, Floats, Floats]]:
    rng = np.random.default_rng(0)
    for name, rows, noise in [("friedman1", 20_000, 1.0), ("piston", 400, 0.0)]:
        x = rng.random((rows, len(FUNCTIONS[name].ranges)))
        yield f"{name}, {rows:,} rows", x, FUNCTIONS[name](x) + noise * rng.normal(size=rows)
    plant = pd.read_csv(ROOT / "examples" / "plant.csv")
    x = np.column_stack([plant["y"].shift(1), plant["y"].shift(2), plant["u"].shift(3)])[3:]
    yield "the example plant", x, plant["y"].to_numpy()[3:]


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask controller", description=__doc__)
    parser.add_argument("--docs", action="store_true", help="write the table into docs/benchmarks.md")
    args, lines = parser.parse_args(), []
    for name, x, y in tables():
        model = OpticomRegressor(max_size=16 << 10).fit(x, y)
        for kind, dtype in [("float", np.float32), ("double", np.float64)]:
            source = model.export(float=kind == "float")
            lines.append([name, kind, *measure(source, x[:ROWS].astype(dtype), model.predict(x[:ROWS]))])
    header = ["Model", "Type", "Instructions", "Object, bytes", "Linked for prediction", "Stack", "Largest error"]
    compiler = tool("gcc", "-dumpversion").strip()
    print(text := f"{markdown(header, lines, 2)}\n\nCompiled by GCC {compiler} with `-O2`.")
    if args.docs:
        publish("controller", text)


if __name__ == "__main__":
    main()
