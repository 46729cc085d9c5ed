"""Makes timelines fit each other: those that were fetched apart, or whose steps differ."""

from collections.abc import Collection

from tools.weather.domain.clock import HOUR, Stretch
from tools.weather.domain.timeline import Timeline, joined
from tools.weather.domain.variables import TOTAL, VARIABLES


def with_columns_of(other: Timeline, names: Collection[str], steps: Timeline) -> Timeline:
    """The steps, with those of the other's columns where they have no value of their own.

    A long step sums its hours' amounts.
    """
    source = other.with_columns(
        {name: other.columns[name] for name in names if name in other.columns}
    )
    added: dict[str, list[float | None]] = {name: [] for name in source.columns}
    for stretch in map(Stretch, steps.starts, steps.ends):
        hours = source.within([stretch])
        is_covered = sum(hours.seconds) == stretch.seconds
        for name, values in hours.columns.items():
            known = [value for value in values if value is not None]
            if not is_covered or len(known) < len(values):
                added[name].append(None)
            else:
                added[name].append(sum(known) if VARIABLES[name].sums is TOTAL else known[0])
    for name in added.keys() & steps.columns.keys():
        pairs = zip(steps.columns[name], added[name], strict=True)
        added[name] = [spare if own is None else own for own, spare in pairs]
    return steps.with_columns({**steps.columns, **added})


def filled(steps: Timeline, stand_in: Timeline, up_to: int) -> Timeline:
    """The hourly steps before `up_to` that have their main values, and else the stand-in's."""
    values = (steps.conditions, steps.column("temperature"), steps.column("precipitation"))
    spare = set(stand_in.starts)
    kept = steps.only(
        [
            start not in spare or (start < up_to and None not in main)
            for start, *main in zip(steps.starts, *values, strict=True)
        ]
    )
    taken = set(kept.starts)
    both = joined([kept, stand_in.only([start not in taken for start in stand_in.starts])])
    order = sorted(range(len(both)), key=both.starts.__getitem__)
    return Timeline(
        [both.starts[step] for step in order],
        [both.ends[step] for step in order],
        [both.conditions[step] for step in order],
        {name: [column[step] for step in order] for name, column in both.columns.items()},
    )


def by_the_hour(steps: Timeline) -> Timeline:
    """Each hour of a longer step gets that step's values, and its share of the amounts."""
    lengths = [seconds // HOUR for seconds in steps.seconds]
    of_hour = [step for step, length in enumerate(lengths) for _ in range(length)]
    starts = [
        at for ends in zip(steps.starts, steps.ends, strict=True) for at in range(*ends, HOUR)
    ]
    columns = {}
    for name, column in steps.columns.items():
        if VARIABLES[name].sums is TOTAL:
            column = [each and each / length for each, length in zip(column, lengths, strict=True)]
        columns[name] = [column[step] for step in of_hour]
    conditions = [steps.conditions[step] for step in of_hour]
    return Timeline(starts, [start + HOUR for start in starts], conditions, columns)
