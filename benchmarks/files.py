"""The command line on a large CSV file: `fit` beside `pandas.read_csv`, and the memory of `predict`.

    python benchmarks/files.py [ROWS]

The data is generated: 50 columns of numbers and five grades. It needs Linux, Polars and pandas.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import polars as pl
from common import best_time, generate

# A process starts with its parent's peak memory, so a small one stands between us and the command.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def ordinalis(*words: object) -> float:
    """Runs the command, and gives its peak memory in MiB."""
    command = [sys.executable, "-c", PEAK_MEMORY, "ordinalis", "--quiet", *map(str, words)]
    return float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main(rows: int) -> None:
    X, _, y = generate(rows, 50)
    items = pl.DataFrame(X).with_columns(grade=y)
    with tempfile.TemporaryDirectory() as folder:
        table, model = Path(folder, "items.csv"), Path(folder, "model.json")
        for decimals in (None, 4):
            items.write_csv(table, float_precision=decimals)
            ours = best_time(lambda: ordinalis("fit", table, "--model", "linear", "-o", model), 2)
            peer = best_time(lambda: pd.read_csv(table), 2)
            print(
                f"{decimals or 'all'} decimals, {table.stat().st_size / 1e6:.0f} MB: fit {ours:.2f} s, "
                f"pandas.read_csv {peer:.2f} s, ratio {ours / peer:.2f}"
            )
        for count in (rows, rows // 10):
            items.head(count).write_csv(table, float_precision=4)
            start = time.perf_counter()
            memory = ordinalis("predict", model, table)
            print(f"predict {count:,} rows: {time.perf_counter() - start:.2f} s, peak memory {memory:.0f} MiB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
