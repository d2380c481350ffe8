"""A year and ten years of simulated minutes through a real server: import, indicators, levels and export."""

import tempfile
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path

import openpyxl
import psutil

from benchmarks.indicators import best_seconds, write_minutes
from benchmarks.routes import fill
from tests.postgres import Postgres
from tests.served import Served


def _export(server: Served, sensor: str, form: str) -> tuple[float, float]:
    """Seconds, and the peak memory of all the server's processes, in MB."""
    assert server.process
    family = [parent := psutil.Process(server.process.pid), *parent.children(recursive=True)]
    sizes = [sum(process.memory_info().rss for process in family)]

    def download() -> None:
        with server.api.stream("GET", f"/sensors/{sensor}/export", params={"format": form}) as response:
            for _ in response.raise_for_status().iter_bytes(2**20):
                sizes.append(sum(process.memory_info().rss for process in family))

    return best_seconds(download, 1), max(sizes) / 2**20


def _get(server: Served, path: str, repeats: int, **params: str) -> float:
    return best_seconds(lambda: server.api.get(path, params=params).raise_for_status(), repeats)


def _rows(server: Served, sensor: str, path: Path) -> Iterator[tuple[str, str]]:
    server.add_sensor(sensor)
    base, content = f"/sensors/{sensor}", path.read_bytes()

    def upload() -> None:
        server.api.post(f"{base}/import", params={"timezone": "UTC"}, content=content, timeout=300).raise_for_status()

    yield "Import", f"{best_seconds(upload, 1):.2f} s"
    yield "Import again", f"{best_seconds(upload, 1):.2f} s"
    yield "Indicators", f"{_get(server, f'{base}/indicators', 7) * 1000:.0f} ms"
    yield "Profiles", f"{_get(server, f'{base}/profiles', 3) * 1000:.0f} ms"
    yield "Daily levels", f"{_get(server, f'{base}/levels', 3, step='1d') * 1000:.0f} ms"
    yield "The last week's minutes", f"{_get(server, f'{base}/levels', 3, **{'from': '2025-12-25'}) * 1000:.0f} ms"


def _measure(folder: Path, files: dict[str, Path], **settings: str) -> list[dict[str, str]]:
    with Served(folder, log_level="warning", **settings) as server:
        columns = [dict(_rows(server, sensor, path)) for sensor, path in files.items()]
    # A fresh server, because the memory that importing took and freed would hide what an export takes.
    with Served(folder, log_level="warning", **settings) as server:
        for form in ("csv", "json", "parquet"):
            server.api.get("/export", params={"from": "2025-10-01", "format": form}).raise_for_status()
        for column, sensor in zip(columns, files, strict=True):
            for form in ("csv", "json", "parquet"):
                column[f"Export as {form}"] = "{:.2f} s, peak {:.0f} MB".format(*_export(server, sensor, form))
    return columns


def _write_workbook(source: Path) -> bytes:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    headings, *rows = (line.split(",") for line in source.read_text().splitlines())
    sheet.append(headings)
    for stamp, level in rows:
        sheet.append([datetime.fromisoformat(stamp), float(level)])
    book.save(saved := source.with_suffix(".xlsx"))
    return saved.read_bytes()


def _harder_years(folder: Path, year: Path) -> dict[str, str]:
    """A sensor that sleeps on its plan, whose days must be estimated, and a workbook."""
    site, workbook = fill(folder, 400, 1), _write_workbook(year)
    span = {"from": str(date.today() - timedelta(365)), "to": str(date.today())}
    with Served(folder, http_port=site.settings.http_port, log_level="warning") as server:
        estimated, measured = (_get(server, "/sensors/a/indicators", 7, estimate=e, **span) for e in ("true", "false"))
        server.add_sensor("book", timezone="UTC")
        stored = best_seconds(lambda: server.api.post("/sensors/book/import", content=workbook).raise_for_status(), 1)
    return {
        "Indicators of a sleeping sensor, with estimates": f"{estimated * 1000:.0f} ms",
        "The same with `estimate=false`": f"{measured * 1000:.0f} ms",
        "Import from xlsx": f"{stored:.2f} s",
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as name, Postgres() as postgres:
        folder = Path(name)
        files = {f"days-{days}": write_minutes(folder / f"{days}.csv", days) for days in (365, 3650)}
        columns = _measure(folder / "sqlite", files)
        columns += _measure(folder / "postgres", files, database_url=postgres.new_database())
        harder = _harder_years(folder / "sleeping", files["days-365"])
    print("| Over HTTP | SQLite, a year | ten years | PostgreSQL, a year | ten years |\n|---|---|---|---|---|")
    for row in columns[0]:
        print(f"| {row} | {' | '.join(column[row] for column in columns)} |")
    for row, figure in harder.items():
        print(f"| {row} | {figure} | | | |")


if __name__ == "__main__":
    main()
