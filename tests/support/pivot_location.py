"""Builds a location as Pivot lays it out. pyiceberg and deltalake write the tables."""

import json
import uuid
from pathlib import Path

from deltalake import write_deltalake
from pyiceberg.catalog.memory import InMemoryCatalog

MANIFEST = "_pivot_manifest.json"


class PivotLocation:
    """`table_format` is "iceberg", "delta", or None for the revisions that do not record it."""

    def __init__(self, root, table_format):
        self.root = Path(root).resolve()
        self.root.mkdir(exist_ok=True)
        self.is_iceberg = table_format == "iceberg"
        self.manifest = {"version": 0, "schemas": [], "table_locations": {}, "dropped_tables": []}
        if table_format:
            self.manifest["table_format"] = table_format
        self._catalog = InMemoryCatalog("pivot", warehouse=self.root.as_uri())
        self._catalog.create_namespace("all")
        self._versions = {}
        self.create_schema("main")

    def create_schema(self, name):
        self.manifest["schemas"].append({"name": name, "table_ids": {}})
        self.save()

    def create(self, name, rows, schema="main", properties=None):
        key = str(uuid.uuid4())
        self._ids(schema)[name] = self.manifest["table_locations"][key] = key
        folder = self.root / key
        if self.is_iceberg:
            properties = {"write.data.path": folder.as_uri(), **(properties or {})}
            table = self._catalog.create_table(
                ("all", key), rows.schema, folder.as_uri(), properties=properties
            )
            self._publish(key, table)
        self.append(name, rows, schema)
        self.save()

    def append(self, name, rows, schema="main"):
        folder = self.folder(name, schema)
        if not self.is_iceberg:
            write_deltalake(folder, rows, mode="append")
            return
        _, path, text = self._versions[folder.name]
        path.write_text(text)
        table = self._catalog.load_table(("all", folder.name))
        table.append(rows)
        path.unlink()
        self._publish(folder.name, table)

    def drop(self, name, schema="main"):
        key = self._ids(schema).pop(name)
        location = self.manifest["table_locations"].pop(key)
        self.manifest["dropped_tables"].append(
            {"id": key, "location": location, "dropped_at_ms": 1, "retention_ms": 14400000}
        )
        self.save()

    def folder(self, name, schema="main"):
        return self.root / self._ids(schema)[name]

    def save(self):
        self.manifest["version"] += 1
        draft = self.root / "draft"
        draft.write_text(json.dumps(self.manifest))
        draft.replace(self.root / MANIFEST)

    def _ids(self, schema):
        [found] = [entry for entry in self.manifest["schemas"] if entry["name"] == schema]
        return found["table_ids"]

    def _publish(self, key, table):
        """Gives pyiceberg's metadata file the name and the format version that Pivot's have."""
        number = self._versions.get(key, (0,))[0] + 1
        path = Path(table.metadata_location.removeprefix("file://"))
        text = path.read_text()
        path.unlink()
        self._versions[key] = (number, path, text)
        metadata = json.loads(text) | {"format-version": 3, "next-row-id": 0, "metadata-log": []}
        (path.parent / f"v{number:020}.metadata.json").write_text(json.dumps(metadata))
