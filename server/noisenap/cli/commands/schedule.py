"""`noisenap schedule`: when a sensor is awake."""

import time
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from noisenap.cli import planning
from noisenap.cli.output import JsonOption, print_json, print_table, progress
from noisenap.cli.remote import SensorArgument, UrlOption, connect

if TYPE_CHECKING:
    from noisenap.client import Client

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Show, plan and set when sensors are awake.")
app.add_typer(group, name="schedule")

Json = dict[str, Any]
Times = list[str] | None
ReasonOption = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the history.")]

_POLL_S = 0.2
_PATIENCE_S = 30
_NO_VERDICT = "No verdict yet. One comes after each day of levels, and some seconds after an import."


@group.command()
def show(sensor: SensorArgument, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """The wanted schedule, whether the sensor has confirmed it, and how well it does."""
    _report(connect(url).get(_path(sensor, "/schedule")), as_json)


@group.command()
def plan(
    sensors: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="The sensors' ids.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Plan the whole fleet.")] = False,
    tag: Annotated[str | None, typer.Option(help="Plan the sensors with this tag.")] = None,
    push: Annotated[
        bool | None, typer.Option("--push/--preview", help="By default, push to sensors whose mode is auto.")
    ] = None,
    first: planning.FromOption = None,
    end: planning.ToOption = None,
    objective: Annotated[Literal["levels", "paper"] | None, typer.Option(help="What the blocks are for.")] = None,
    method: Annotated[str | None, typer.Option(help="ga, pso, abc, bbbc, hill or cluster.")] = None,
    budget_hours: Annotated[float | None, typer.Option(metavar="HOURS", help="The most hours awake a day.")] = None,
    target_error: Annotated[float | None, typer.Option(metavar="DB", help="Instead: a mean daily Lden error.")] = None,
    battery_days: Annotated[float | None, typer.Option(metavar="DAYS", help="Instead: a battery life.")] = None,
    force_on: Annotated[Times, typer.Option(metavar="TIMES", help="Always awake, such as 09:00-10:00.")] = None,
    force_off: Annotated[Times, typer.Option(metavar="TIMES", help="Never awake then. Both may be repeated.")] = None,
    block_minutes: Annotated[int | None, typer.Option(metavar="MINUTES", help="The length of a block.")] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same plan.")] = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Plan from the stored levels and wait for the result. Options left out come from each sensor's settings."""
    if bool(sensors) == bool(every or tag):
        raise _mistake("give sensors' ids, or else --all or --tag")
    order = _given(
        push=push,
        objective=objective,
        method=method,
        budget_hours=budget_hours,
        target_error_db=target_error,
        battery_days=battery_days,
        forced_on=force_on,
        forced_off=force_off,
        block_minutes=block_minutes,
        seed=seed,
        **{"from": first and f"{first:%Y-%m-%d}", "to": end and f"{end:%Y-%m-%d}"},
    )
    client = connect(url)
    if sensors and len(sensors) == 1:
        job = _finished(client, client.request("POST", _path(sensors[0], "/plans"), json=order))
        if job["error"]:
            raise _mistake(job["error"])
        parts = [job]
    else:
        job = _finished(client, client.request("POST", "/plans", json=order | _given(sensors=sensors, tag=tag)))
        parts = job["jobs"] = sorted(
            client.items("/jobs", fleet_job=job["id"], limit=1000), key=lambda part: part["id"]
        )
    if as_json:
        print_json(job)
    else:
        print_table(("Sensor", "Plan", "Awake", "On unseen days", "Outcome"), map(_job_cells, parts))
    if job["state"] == "failed":
        raise _mistake("no sensor could be planned")


@group.command("set")
def set_(
    sensor: SensorArgument,
    times: Annotated[Times, typer.Argument(metavar="[TIMES]...", help="Such as 08:00-10:00 22:30-23:00.")] = None,
    blocks: Annotated[str | None, typer.Option(help="Instead: indexes from midnight, such as 16,17,44.")] = None,
    block_minutes: Annotated[int, typer.Option(metavar="MINUTES", min=1, help="The length of a block.")] = 30,
    plan: Annotated[int | None, typer.Option(metavar="NUMBER", help="Instead: a stored plan.")] = None,
    like: Annotated[str | None, typer.Option(metavar="ID", help="Instead: borrow that sensor's plan.")] = None,
    reason: ReasonOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Set the awake times by hand, which makes the mode manual, or push a stored plan."""
    from noisenap_analysis.plans import blocks_of

    if [bool(times), bool(blocks), plan is not None, bool(like)].count(True) != 1:
        raise _mistake("give one of: times such as 08:00-10:00, --blocks, --plan or --like")
    client = connect(url)
    if like:
        if not (theirs := client.get(_path(like, "/schedule"))["plan"]):
            raise _mistake(f'"{like}" runs no plan to borrow; choose a sensor that does')
        plan = theirs["id"]
    indexes = blocks_of(times, block_minutes) if times else blocks.replace(",", " ").split() if blocks else None
    order = _given(blocks=indexes, block_minutes=block_minutes, plan=plan, reason=reason)
    _report(client.request("PUT", _path(sensor, "/schedule"), json=order), as_json)


@group.command()
def clear(sensor: SensorArgument, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Measure all day, until the mode is set back to auto."""
    mode(sensor, "always-on", url, as_json)


@group.command()
def mode(
    sensor: SensorArgument,
    mode: Annotated[Literal["auto", "manual", "always-on"], typer.Argument(help="Who chooses the blocks, if any.")],
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let the planner choose (auto), keep the present blocks (manual), or never sleep (always-on)."""
    _report(connect(url).request("PUT", _path(sensor, "/schedule/mode"), json={"mode": mode}), as_json)


@group.command()
def watch(
    sensor: SensorArgument,
    dates: Annotated[
        str | None, typer.Argument(help="2026-08-15, or 2026-08-15/2026-08-21. Leave out to list the watches.")
    ] = None,
    reason: ReasonOption = None,
    cancel: Annotated[int | None, typer.Option(metavar="NUMBER", help="Cancel that watch.")] = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure in full over some dates, and then go back to the schedule."""
    from noisenap_analysis.plans.calendars import parse_dates

    span = dates and dict(zip(("first", "last"), map(str, parse_dates(dates, "dates")), strict=True))
    client, path = connect(url), _path(sensor, "/watches")
    if cancel is not None:
        client.request("DELETE", f"{path}/{cancel}")
    answer = client.request("POST", path, json=span | {"reason": reason}) if span else client.get(path)
    if as_json:
        print_json(answer)
    elif span:
        print(f"Watch {answer['id']}, {answer['first']} to {answer['last']}. {answer['message']}")
    else:
        rows = ([item[name] for name in ("id", "first", "last", "reason", "message")] for item in answer["items"])
        print_table(("Watch", "First", "Last", "Reason", ""), rows)


@group.command()
def history(sensor: SensorArgument, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Every version, with its reason and the start that the sensor confirmed."""
    client = connect(url)
    versions = list(client.items(_path(sensor, "/schedule/history")))
    if as_json:
        return print_json({"items": versions})
    zone = client.get(_path(sensor))["timezone"]
    rows = (
        (v["version"], _at(v["set_at"], zone), v["author"], ", ".join(v["times"]), _at(v["start"], zone), v["reason"])
        for v in versions
    )
    print_table(("Version", "Set", "By", "Awake", "Confirmed start", "Reason"), rows, f"Times are in {zone}")


@group.command()
def restore(
    sensor: SensorArgument,
    version: Annotated[int, typer.Argument(help="A number from `noisenap schedule history`.")],
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Go back to an earlier version. The mode leaves auto, so that the planner does not undo it."""
    _report(connect(url).request("POST", _path(sensor, "/schedule/restore"), json={"version": version}), as_json)


def _finished(client: "Client", job: Json) -> Json:
    told, patience = None, time.monotonic() + _PATIENCE_S
    while job["state"] in ("queued", "running"):
        news = ", ".join(f"{count} {state}" for state, count in (job["counts"] or {}).items()) or job["state"]
        if job["state"] == "queued" and time.monotonic() > patience:
            news = "still queued; is a server with the planner role running? Ctrl-C leaves the job in the queue"
        if news != told:
            progress(f"Job {job['id']}: {(told := news)}")
        time.sleep(_POLL_S)
        job = client.get(f"/jobs/{job['id']}")
    return job


def _job_cells(job: Json) -> tuple[Any, ...]:
    outcome = job["error"] or job["withheld"] or ("Pushed" if job["pushed"] else "Preview")
    times = job["times"] and ", ".join(job["times"])
    return job["sensor_id"], job["plan_id"], times, job["quality"] and _quality(job["quality"]), outcome


def _report(schedule: Json, as_json: bool) -> None:
    if as_json:
        return print_json(schedule)
    zone, version, latest = schedule["timezone"], schedule["version"], schedule["latest_day"]
    starts = f"confirmed; starts {_at(schedule['start'], zone)}"
    lines = {
        "Mode": schedule["mode"],
        "Awake": f"{schedule['hours_awake']:g} hours a day: {', '.join(schedule['times'])} ({zone})",
        "Version": version and f"{version}, by {schedule['author']}: {schedule['reason']}",
        "Sensor": version and (starts if schedule["confirmed"] else "not confirmed; it gets it at its next check-in"),
        "Now": schedule["asleep_until"] and f"asleep until {_at(schedule['asleep_until'], zone)}",
        "Unseen days": schedule["quality"] and _quality(schedule["quality"]),
        "Provisional": schedule["provisional"] and "not learnt by this sensor, so that quality may not hold here",
        "Full days": _full_days(schedule["full_days"], schedule["reviewed_through"] or ""),
        "Latest Lden": latest and _lden(latest),
        "Planner": schedule["withheld"] or schedule["verdict"] or _NO_VERDICT,
        "Notice": schedule["notice"],
    }
    for name, text in lines.items():
        if text:
            print(f"{name:<13}{text}")


def _full_days(spans: list[list[str]], after: str) -> str:
    coming = [first if first == last else f"{first}/{last}" for first, last in spans if last > after]
    return ", ".join(coming[:4] + ["..."] * (len(coming) > 4))


def _lden(day: Json) -> str:
    basis = f"estimated (90%: {day['lden_low']:.1f} to {day['lden_high']:.1f})" if day["estimated"] else "measured"
    return f"{day['lden']:.1f} dB on {day['date']}, {basis}"


def _quality(quality: Json) -> str:
    return f"Lden error {quality['lden_error_db']:.2f} dB, day type {quality['day_type_accuracy']:.0%}"


def _at(instant: str | None, zone: str) -> str | None:
    from zoneinfo import ZoneInfo

    return instant and f"{datetime.fromisoformat(instant).astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M}"


def _given(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _path(sensor: str, rest: str = "") -> str:
    from noisenap.client import sensor_path

    return sensor_path(sensor, rest)


def _mistake(message: str) -> Exception:
    from noisenap_analysis.errors import InputError

    return InputError(message)
