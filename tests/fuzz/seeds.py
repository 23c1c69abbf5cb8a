"""Writes valid files of each format into FOLDER/TARGET/, for the fuzzers to start from."""

import gzip
import struct
import sys
from pathlib import Path

import numpy as np
import safetensors.numpy

DTYPES = ["<f8", "<f4", "<f2", "<i8", "<i2", "|u1", "|b1"]
TABLES = [
    "a,b\n1,2.5\n-3e2,4\n",
    '\ufeffSurvey\r\n\r\n"a ""x""";b\r\n1.234,5;2\r\n3,25;4\r\n',
    "sep=,\n# note\n,a,b\n0,NA,1\nTotal,2,3\n",
    '# run 7\n"a" "b"\n"1" 170 1.5D+03\n"2" 172 4\n',
    "'=a,note\n1,wet\n2,\n3,Max\n",
    '1\t"1,000.5"\t\n2\t+3\t\n',
]


def main(folder: Path) -> None:
    for target in ["csv", "idx", "nifti", "npy", "safetensors"]:
        (folder / target).mkdir(parents=True, exist_ok=True)
    for index, table in enumerate(TABLES):
        (folder / "csv" / f"seed{index}").write_bytes(b"\0" + table.encode())

    cube = np.arange(6).reshape(2, 1, 3)
    for index, dtype in enumerate([*DTYPES, ">f4"]):
        array = cube.astype(dtype)
        for layout, variant in enumerate([array, np.asfortranarray(array[:, 0]), array[:0]]):
            np.save(folder / "npy" / f"seed{index}{layout}.npy", variant)
    for index, dtype in enumerate(DTYPES):
        tensors = {"a": cube.astype(dtype), "b": np.ones((), dtype)}
        path = folder / "safetensors" / f"seed{index}"
        safetensors.numpy.save_file(tensors, path, {"key": "caf\u00e9\n"})

    images = struct.pack(">4B3I", 0, 0, 8, 3, *cube.shape) + bytes(range(cube.size))
    (folder / "idx" / "plain").write_bytes(images)
    for level in [0, 9]:
        (folder / "idx" / f"gzip{level}").write_bytes(gzip.compress(images, level, mtime=0))

    header = struct.pack("<i36x4h22xh36x3f224x4s4x", 348, 3, *cube.shape, 2, 352, 2, 1, b"n+1")
    (folder / "nifti" / "plain").write_bytes(header + bytes(range(cube.size)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
