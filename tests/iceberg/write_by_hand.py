"""Writes the table hand-made beside this file, for the fault sweeps and as seeds for fuzzing.
It has what the engines' tables lack: nested evolution, defaults, transforms and many manifests.

    PYTHONPATH=.:tests python tests/iceberg/write_by_hand.py
"""

import json
import shutil
from pathlib import Path

from support.iceberg_tables import HandMadeTable, column, record

WRITTEN = Path("/srv/example/hand-made")
KEPT = Path(__file__).resolve().parent / WRITTEN.name
NOTE = "a text that is not inline"


def fields(*point):
    points = {"type": "list", "element-id": 4, "element": record(*point)}
    return [column(1, "id", "long"), column(3, "points", points), column(7, "day", "date")]


def main():
    first = [*fields(column(5, "x", "int")), column(2, "note", "string")]
    spec = [(7, "month"), (2, "truncate[20]"), (1, "bucket[1]")]
    table = HandMadeTable(WRITTEN, first, spec, codec="deflate")
    table.append([{1: i, 2: f"{NOTE} {i}", 3: [{5: i}], 7: i // 2 * 31} for i in range(8)])
    table.commit()
    table.delete_equal([2], [{2: f"{NOTE} 3"}], partition=table.files[1].partition)
    added = column(8, "tags", {"type": "list", "element-id": 9, "element": "string"})
    later = fields(column(6, "y", "string", initial_default=NOTE), column(5, "z", "long"))
    table.set_schema([*later, added | {"initial-default": [NOTE]}])
    earlier = set(WRITTEN.glob("metadata/*"))
    table.metadata["snapshots"].clear()
    table.commit(manifest_files=1)
    for path in earlier:
        path.unlink()
    rows = [
        [
            i,
            [{"y": NOTE, "z": i}],
            ["1970-01-01", "1970-02-01", "1970-03-04", "1970-04-04"][i // 2],
            [NOTE],
        ]
        for i in range(8)
        if i != 3
    ]
    (WRITTEN / "expected.json").write_text(json.dumps({2: rows}) + "\n")
    shutil.rmtree(KEPT, ignore_errors=True)
    shutil.copytree(WRITTEN, KEPT)


if __name__ == "__main__":
    main()
