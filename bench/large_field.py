"""Writes a field of SIDE×SIDE cells and ROWS rows, to time training on: large_field.py OUT.npz SIDE ROWS.

A warm spot circles a plate and breathes, beside a standing ripple. The file is written a row at a time.
"""

import sys
import zipfile

import numpy as np


def main() -> None:
    path, side, rows = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    x, times = np.linspace(-1, 1, side, dtype="f4"), 0.05 * np.arange(rows)
    ripple = np.outer(np.sin(6 * x), np.cos(4 * x))
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open("t.npy", "w") as file:
            np.save(file, times)
        with archive.open("u.npy", "w", force_zip64=True) as file:
            np.lib.format.write_array_header_1_0(file, dict(descr="<f4", fortran_order=False, shape=(rows, side, side)))
            for t in times:
                width = 0.2 + 0.03 * np.sin(3 * t)
                across, along = (np.exp(-(((x - centre / 2) / width) ** 2)) for centre in (np.sin(t), np.cos(t)))
                spot = np.outer(across.astype("f4"), (40 * along).astype("f4"))
                file.write((300 + spot + np.float32(np.sin(2 * t)) * ripple).tobytes())


if __name__ == "__main__":
    main()
