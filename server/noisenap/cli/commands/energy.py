"""`noisenap energy`: what a schedule, and learning one, cost a battery."""

from typing import Annotated

import typer

from noisenap.cli import planning
from noisenap.cli.output import JsonOption, print_json

app = typer.Typer()


@app.command()
def energy(
    awake: Annotated[
        list[str] | None,
        typer.Option(metavar="TIMES", help="Such as 08:00-10:00. May be repeated. Default: three separate hours."),
    ] = None,
    board: planning.BoardOption = "pico-w",
    meter: planning.MeterOption = "pcb-artists",
    meter_switched: planning.SwitchedOption = False,
    battery_mah: planning.BatteryOption = 3000,
    profiles: planning.ProfilesOption = None,
    audit_every: planning.AuditOption = 15,
    learning_days: Annotated[int, typer.Option(min=0, max=366, help="Days always awake before the first plan.")] = 28,
    show_profiles: Annotated[
        bool, typer.Option("--show-profiles", help="Print the built-in currents, to edit for --profiles.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Modelled mAh a day and battery life, always awake and on a schedule."""
    from noisenap_analysis.energy import built_in_profiles, energy_use, profiles_text
    from noisenap_analysis.plans.times import blocks_of

    if show_profiles:
        print(built_in_profiles().model_dump_json(indent=2) if as_json else profiles_text())
        return
    power = planning.power_of(board, meter, meter_switched, battery_mah, profiles)
    minutes = blocks_of(awake or ["02:00-03:00", "07:00-08:00", "22:00-23:00"], 1, "awake")
    use = energy_use(power, minutes, 1, audit_every, learning_days)
    if as_json:
        print_json(use.model_dump(mode="json"))
    else:
        planning.print_energy(use)
