"""Time zones: the system's database against Python's zoneinfo, and files of the test's own."""

import random
import struct
import zoneinfo
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
YEAR = 31556952
ZONES = sorted(name for name in zoneinfo.available_timezones() if "/" in name)


def local(seconds, zone):
    return (EPOCH + timedelta(seconds=seconds)).astimezone(zone)


def find_change(low, high, zone):
    """The first second of a new offset, between two instants whose offsets differ."""
    while high - low > 1:
        middle = (low + high) // 2
        same = local(middle, zone).utcoffset() == local(low, zone).utcoffset()
        low, high = (middle, high) if same else (low, middle)
    return high


def instants_to_try(rng, zone):
    years = [rng.uniform(-100, 70) for _ in range(12)] + [rng.uniform(70, 7000) for _ in range(4)]
    instants = sorted(int(year * YEAR) for year in years)
    for low, high in zip(list(instants), instants[1:], strict=False):
        if local(low, zone).utcoffset() != local(high, zone).utcoffset():
            change = find_change(low, high, zone)
            instants += [change + shift for shift in (-3601, -1, 0, 1799, 3600)]
    return instants


def test_conversions_match_zoneinfo(client):
    rng = random.Random(4)
    for name in rng.sample(ZONES, 150):
        zone = zoneinfo.ZoneInfo(name)
        clocks, expected = [], []
        instants = instants_to_try(rng, zone)
        for seconds in instants:
            shown = local(seconds, zone).replace(tzinfo=None)
            # A second later may be in a gap. There and in an overlap, the later instant is meant.
            clock = shown + timedelta(seconds=1)
            meant = max(clock.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
            clocks.append(f"({seconds}, TIMESTAMP '{clock}')")
            expected.append((str(shown), str(int(meant))))
        rows = client.rows(
            f"SELECT to_timestamp(s) AT TIME ZONE '{name}',"
            f" extract(epoch FROM c AT TIME ZONE '{name}')::bigint"
            f" FROM (VALUES {', '.join(clocks)}) v(s, c)"
        )
        assert rows == expected, name


@pytest.mark.threaded
def test_connections_load_zones_at_once_and_keep_their_own(server):
    names = ZONES[::20]

    def offsets(client):
        query = "SET TIME ZONE '{}'; SELECT extract(timezone FROM TIMESTAMPTZ 'epoch')"
        return [int(client.value(query.format(name))) for name in names]

    expected = [local(0, zoneinfo.ZoneInfo(name)).utcoffset().total_seconds() for name in names]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(offsets, [server.connect() for _ in range(4)])) == [expected] * 4


def test_the_client_gives_a_zone_and_hears_of_changes(server):
    conninfo = server.conninfo() + " options='-c TimeZone=asia/tokyo'"
    with psycopg.connect(conninfo, autocommit=True) as connection:
        assert connection.info.parameter_status("TimeZone") == "Asia/Tokyo"
        connection.execute("SET TIME ZONE -3")
        assert connection.info.parameter_status("TimeZone") == "<-03>+03"
        connection.execute("SET TIME ZONE LOCAL")
        assert connection.info.parameter_status("TimeZone") == "Asia/Tokyo"


def test_now_stands_still_for_a_transaction(client):
    clocks = "SELECT extract(epoch FROM now()), extract(epoch FROM statement_timestamp())"
    before = datetime.now(UTC).timestamp()
    client.execute("BEGIN")
    first, second = client.rows(clocks)[0], client.rows(clocks)[0]
    client.execute("COMMIT")
    after = client.rows(clocks)[0]
    assert first[0] == second[0]
    assert before <= float(first[0]) < float(first[1]) < float(second[1]) < float(after[0])


def tzif(changes=((0, 1),), states=((3600, 0), (7200, 4)), footer=b"\nBBB-2\n"):
    """A zone that goes from AAA, an hour east, to BBB, two hours east, as 1970 begins."""
    labels = b"AAA\0BBB\0"

    def block(time_format):
        counts = struct.pack(">6I", 0, 0, 0, len(changes), len(states), len(labels))
        times = b"".join(struct.pack(time_format, time) for time, _ in changes)
        records = b"".join(struct.pack(">iBB", offset, 0, label) for offset, label in states)
        indexes = bytes(state for _, state in changes)
        return b"TZif2" + bytes(15) + counts + times + indexes + records + labels

    return block(">i") + block(">q") + footer


@pytest.fixture
def zone_folder(tmp_path):
    folder = tmp_path / "zones"
    folder.mkdir()
    (folder / "Good").write_bytes(tzif())
    return folder


def test_a_damaged_zone_file_is_an_error(start_server, zone_folder):
    damaged = [tzif()[:length] for length in range(len(tzif()))] + [
        tzif(changes=((0, 2),)),
        tzif(changes=((5, 1), (0, 0))),
        tzif(changes=(), states=()),
        tzif(states=((3600, 0), (2**31 - 1, 4))),
        tzif(states=((3600, 0), (7200, 8))),
        tzif(footer=b"\nBBB-2CCC,M13.1.0,M1.1.0\n"),
    ]
    client = start_server(env={"TZDIR": str(zone_folder)}).connect()
    for content in damaged:
        (zone_folder / "Bad").write_bytes(content)
        error = client.error("SET TIME ZONE 'bad'")
        assert (error.sqlstate, "damaged" in error.hint) == ("22023", True)
    client.execute("SET TIME ZONE 'good'")
    assert client.rows("SELECT to_timestamp(-1), to_timestamp(0)") == [
        ("1970-01-01 00:59:59+01", "1970-01-01 02:00:00+02")
    ]


def test_a_zone_name_stays_in_the_database(start_server, zone_folder, tmp_path):
    (tmp_path / "Outside").write_bytes(tzif())
    client = start_server(env={"TZDIR": str(zone_folder)}).connect()
    for name in ("../Outside", "./Good", "/Good", "Good/", "", "x" * 300):
        assert client.error(f"SELECT now() AT TIME ZONE '{name}'").sqlstate == "22023"
