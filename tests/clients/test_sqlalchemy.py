"""SQLAlchemy's reflection, and pandas through it, on both of psycopg's versions."""

from datetime import date
from decimal import Decimal

import pandas as pd
import pytest
import sqlalchemy as sa

pytestmark = pytest.mark.unsanitized


@pytest.fixture(params=["psycopg", "psycopg2"])
def engine(request, target):
    url = f"postgresql+{request.param}://{target.user}@{target.host}:{target.port}/{target.dbname}"
    engine = sa.create_engine(url, connect_args={"options": target.options})
    yield engine
    engine.dispose()


def test_a_schema_is_reflected(engine, orders, target):
    target.execute("CREATE VIEW unpaid AS SELECT id FROM orders WHERE NOT paid")
    inspector = sa.inspect(engine)
    assert inspector.default_schema_name == target.schema
    assert {"public", target.schema} <= set(inspector.get_schema_names())
    assert inspector.get_table_names() == ["orders"]
    assert inspector.get_view_names() == ["unpaid"]
    assert "paid" in inspector.get_view_definition("unpaid")
    assert not inspector.has_table("absent")
    assert inspector.get_sequence_names() == inspector.get_materialized_view_names() == []

    metadata = sa.MetaData()
    metadata.reflect(engine, schema=target.schema, views=True)
    table = metadata.tables[f"{target.schema}.orders"]
    assert [(column.name, str(column.type), column.nullable) for column in table.columns] == [
        ("id", "INTEGER", False),
        ("customer", "VARCHAR(20)", True),
        ("amount", "NUMERIC(10, 2)", True),
        ("placed", "DATE", True),
        ("paid", "BOOLEAN", True),
    ]
    assert (table.comment, table.c.amount.comment) == ("What was sold", "In euros")
    assert str(table.c.amount.server_default.arg) == "0"
    assert not table.primary_key.columns and not table.indexes and not table.foreign_keys


def test_a_declared_table_is_created_changed_and_dropped(engine):
    metadata = sa.MetaData()
    sales = sa.Table(
        "sales",
        metadata,
        sa.Column("day", sa.Date, nullable=False, index=True),
        sa.Column("amount", sa.Numeric(8, 2), comment="Net"),
    )
    metadata.create_all(engine)
    with engine.begin() as db:
        db.execute(sales.insert(), [{"day": date(2024, 1, n), "amount": n} for n in (1, 2, 3)])
        change = sales.update().where(sales.c.day > date(2024, 1, 2)).values(amount=Decimal("0.5"))
        assert db.execute(change.returning(sales.c.day)).all() == [(date(2024, 1, 3),)]
        with pytest.raises(sa.exc.IntegrityError), db.begin_nested():
            db.execute(sales.insert().values(day=None))
        total = sa.select(sa.func.sum(sales.c.amount)).where(sales.c.amount.in_([1.0, 0.5]))
        assert db.scalar(total) == Decimal("1.5")
    metadata.drop_all(engine)
    assert not sa.inspect(engine).has_table("sales")


def test_a_data_frame_comes_back(engine):
    frame = pd.DataFrame(
        {
            "n": [1, 2**40, -3],
            "x": [0.1, None, 1e300],
            "Mixed Case": ["it's", None, "100%"],
            "flag": [True, False, True],
            "at": pd.to_datetime(["2024-02-29 01:02:03", None, "1969-12-31 00:00:00"]),
        }
    )
    frame["instant"] = frame["at"].dt.tz_localize("UTC")
    frame.head(1).to_sql("frame", engine)
    frame.head(2).to_sql("frame", engine, if_exists="replace")
    frame.tail(1).to_sql("frame", engine, if_exists="append", method="multi")
    found = pd.read_sql("frame", engine, index_col="index").sort_index().rename_axis(None)
    pd.testing.assert_frame_equal(found, frame, check_dtype=False, check_index_type=False)


def test_a_query_is_read_in_chunks(engine):
    query = sa.text("SELECT n FROM generate_series(1, 2500) AS n WHERE n > :least")
    with engine.connect().execution_options(stream_results=True) as db:
        chunks = list(pd.read_sql(query, db, params={"least": 100}, chunksize=1000))
    assert [len(chunk) for chunk in chunks] == [1000, 1000, 400]
    assert list(pd.concat(chunks)["n"]) == list(range(101, 2501))
