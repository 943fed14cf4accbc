"""Writes the files in this folder with NumPy, SciPy, pandas, PyArrow and openpyxl.

Each file called log* holds the table in log.csv.
"""

import datetime
import decimal
import gzip
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse
from scipy.io import savemat

ROWS = 24
t = np.arange(ROWS) / 50
x = np.round(np.cos(7 * t) / 3, 12)
x[5] = np.nan
force = (np.arange(ROWS) // 3 % 4 - 1).astype("i2")
log = {"t": t, "x": x, "force": force}
stamps = np.datetime64("2024-01-31T23:59:59.800") + np.arange(ROWS) * np.timedelta64(20, "ms")
field = np.sin(np.arange(ROWS * 6.0)).reshape(ROWS, 2, 3)


def write_numpy() -> None:
    np.savez("log.npz", **log)
    beside = {
        "rig": "B",
        "gain": 2.5,
        "limit": np.inf,
        "grid": np.arange(99.0),
        "poles": np.array([1j]),
        "setup": {"a": 1},
    }
    np.savez_compressed("log-beside.npz", **beside, t=t.astype("f4"), x=x.astype(">f8")[:, None], force=force)
    np.save(
        "log-records.npy",
        np.rec.fromarrays(list(log.values()), dtype=np.dtype([(k, v.dtype) for k, v in log.items()], align=True)),
    )
    np.savez("log-durations.npz", t=stamps - stamps[0], x=x, force=force.astype("f2"))
    np.savez("log-sideways.npz", **{name: values[None] for name, values in log.items()})
    np.savez("dates.npz", t=stamps, x=x, force=force)
    np.save("plain.npy", np.asfortranarray(np.column_stack([t, x, force])))
    np.savez("field.npz", t=t, u=field)
    np.savez("field-fortran.npz", t=t, u=np.asfortranarray(field))


def write_matlab() -> None:
    savemat("log.mat", log)
    beside = {
        "rig": "B°",
        "gain": 2.5,
        "grid": np.arange(99.0),
        "poles": [1j],
        "mass": scipy.sparse.eye(3).tocsc(),
        "none": [],
    }
    savemat(
        "log-beside.mat",
        beside | log | {"notes": np.array(["a", np.ones(3)], object)},
        do_compression=True,
        oned_as="column",
    )
    savemat("log-struct.mat", {"data": {"t": t, "signals": {"x": x, "force": force}}}, do_compression=True)
    savemat("log-records.mat", {"rows": np.rec.fromarrays(list(log.values()), names=list(log))}, do_compression=True)
    savemat("dates.mat", {"t": stamps.astype("U23"), "x": x, "force": force})
    savemat("field.mat", {"grid": np.arange(3.0), "t": t, "u": field.transpose(1, 2, 0)})
    savemat("two-records.mat", {"train": log, "test": {k: v[:9] for k, v in log.items()}}, do_compression=True)
    savemat("version4.mat", log, format="4")


def write_parquet() -> None:
    frame = pd.DataFrame(log)
    frame.to_parquet("log.parquet")
    frame.set_index(np.arange(ROWS) ** 2).to_parquet(
        "log-index.parquet", compression="zstd", row_group_size=10, data_page_version="2.0"
    )
    exact = pa.array([decimal.Decimal(int(v)) for v in force], pa.decimal128(12, 3))
    pq.write_table(
        pa.table({"t": stamps - stamps[0], "x": x, "force": exact}), "log-durations.parquet", compression="gzip"
    )
    frame.assign(t=stamps).to_parquet("dates.parquet", compression=None)
    frame.assign(t=stamps).to_parquet("dates-int96.parquet", use_deprecated_int96_timestamps=True)
    pq.write_table(pa.table({"t": t, "u": field.reshape(ROWS, 6).tolist()}), "field.parquet", compression=None)
    frame.to_parquet(
        "log-delta.parquet", compression="lz4", use_dictionary=False, column_encoding={"force": "DELTA_BINARY_PACKED"}
    )
    frame.melt("t").to_parquet("log-melted.parquet")


def write_spring() -> None:
    """A driven spring that is long enough to train on."""
    push, state, rows = np.random.default_rng(0).integers(-4, 5, 25).repeat(8) / 4, np.zeros(2), []
    for k, u in enumerate(push):
        rows.append([k / 10, *state.round(5), u])
        state = np.array([[0.96, 0.09], [-0.81, 0.91]]) @ state + [0.005 * u, 0.1 * u]
    frame = pd.DataFrame(rows, columns=["t", "x", "v", "force"])
    frame.to_csv("spring.csv", index=False)
    frame.to_parquet("spring.parquet")
    arrays = {name: frame[name].to_numpy() for name in frame}
    savemat("spring.mat", arrays, do_compression=True)
    np.savez_compressed("spring.npz", **arrays)


def write_days_and_times() -> None:
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.append(["Date", "Time", "x", "force"])
    for k, stamp in enumerate(stamps.tolist()):
        sheet.append([stamp.date(), stamp.time(), k % 5, force[k]])
    book.save("dates-apart.xlsx")


def write_workbook(name: str, times: list[float] | list[datetime.datetime]) -> None:
    book = openpyxl.Workbook()
    book.worksheets[0].append(["Rig", 2])
    sheet = book.create_sheet("Data")
    sheet.append(["Spring\ntest"])
    sheet.append([])
    sheet.append(list(log))
    for row in zip(times, x, force, strict=True):
        sheet.append([None if pd.isna(v) else v for v in row])
        sheet.cell(sheet.max_row, 2).number_format = "0.0%"
    book.save(name)


if __name__ == "__main__":
    pd.DataFrame(log).to_csv("log.csv", index=False)
    Path("log.csv.gz").write_bytes(gzip.compress(Path("log.csv").read_bytes(), mtime=0))
    write_numpy()
    write_matlab()
    write_parquet()
    write_days_and_times()
    write_spring()
    write_workbook("log.xlsx", t.tolist())
    write_workbook("dates.xlsx", stamps.tolist())
