"""Time, peak memory and excess error of a streamed fit, beside LightGBM on the same file.

Run `python benchmarks/large/stream.py OPTICOM ROWS [--memory SIZE] [--lightgbm] [--pipe]` on Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import IO

import friedman

HERE = Path(__file__).parent
# Default settings, and LightGBM's own reader.
LIGHTGBM = """
import sys, lightgbm
rows = lightgbm.Dataset(sys.argv[1], params={"header": True, "label_column": "name:y", "verbose": -1})
lightgbm.train({"objective": "regression", "verbose": -1}, rows).save_model(sys.argv[2])
"""


def measure(command: list[str], stdin: IO[bytes] | None = None) -> str:
    began = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed")
    seconds, cpu = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    return f"{seconds:.1f} s, {cpu:.1f} CPU s, {usage.ru_maxrss / 1024:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opticom", help="the command")
    parser.add_argument("rows")
    parser.add_argument("--memory", default="256MiB")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--lightgbm", action="store_true")
    source.add_argument("--pipe", action="store_true", help="read from the generator, which saves disk space")
    args = parser.parse_args()
    generate = [sys.executable, str(HERE / "friedman.py"), args.rows]
    with tempfile.TemporaryDirectory() as folder:
        train, test, model = (str(Path(folder, name)) for name in ("train.csv", "test.csv", "model"))
        fit = [args.opticom, "fit", "--memory", args.memory, "-o", model]
        if args.pipe:
            with subprocess.Popen(generate, stdout=subprocess.PIPE) as generator:
                cost = measure([*fit, "-"], generator.stdout)
        else:
            with open(train, "wb") as file:
                subprocess.run(generate, stdout=file, check=True)
            cost = measure([*fit, train])
        exact = friedman.exact()
        exact.write_csv(test)
        score = json.loads(subprocess.check_output([args.opticom, "score", model, test, "--json"]))
        print(f"opticom, {args.rows} rows: {cost}, excess MSE {score['mse']:.2g}")
        print(subprocess.check_output([args.opticom, "inspect", model], text=True).split("Method")[1].split("\n\n")[0])
        if args.lightgbm:
            cost = measure([sys.executable, "-c", LIGHTGBM, train, model])
            import lightgbm

            errors = lightgbm.Booster(model_file=model).predict(exact.drop("y").to_numpy()) - exact["y"].to_numpy()
            print(f"LightGBM: {cost}, excess MSE {(errors**2).mean():.2g}")


if __name__ == "__main__":
    main()
