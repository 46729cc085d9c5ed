"""Reads a summary as a listener would, and holds each of its claims to the hours that it is about.

It shares no code with the summaries. A sentence is read from its first word to its last, so a
number or a time that nothing here checks is a failure too.
"""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from math import floor, log10
from typing import NamedTuple

NUMBER = r"-?\d+(?:\.\d+)?"
DAY = r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day(?: \d+ [A-Z][a-z]+)?"
TIME = rf"(?:(?:{DAY} )?\d\d:\d\d|midnight|the clock change)"
DAYS = (
    r"(?:on both \w+|every (?:day|night)|on (?:at least )?\d+ of \d+ \w+|"
    rf"(?:on|from) (?:the nights? of )?{DAY}(?:(?:,| and| to)(?: on| from)? {DAY})*(?: nights?)?)"
)
KIND = "(?:thunderstorms|freezing rain|freezing drizzle|sleet|snow|drizzle|showers|rain)"
WHAT = rf"(?:light |heavy )?{KIND}(?:(?:,| and) {KIND})*(?: \(heavy at times\))?"
SKY = "(?:mostly clear|clear|partly cloudy|mostly cloudy|cloudy|foggy)"
HINT = "(?:perhaps )?a (?:shower|little snow)(?: likely| very likely)?"
HEDGE = "as far as is known"
HAZARDS = {
    "thunderstorms": "thunder",
    "freezing rain": "freezing_rain",
    "freezing drizzle": "freezing_drizzle",
    "fog": "fog",
}
HAZARD = f"({'|'.join(HAZARDS)})"
POINTS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"]
# For each quantity and unit: its factor, its offset, and the last place that is said and stored.
UNITS = {
    ("temperature", "°C"): (1, 0, 1, 0.1),
    ("temperature", "°F"): (1.8, 32, 1, 0.1),
    ("difference", "°C"): (1, 0, 1, 0.1),
    ("difference", "°F"): (1.8, 0, 1, 0.1),
    ("wind", "km/h"): (1, 0, 1, 0.1),
    ("wind", "mph"): (1 / 1.609344, 0, 1, 0.1),
    ("precipitation", "mm"): (1, 0, 1, 0.1),
    ("precipitation", "in"): (1 / 25.4, 0, 0.1, 0.01),
    ("snowfall", "cm"): (1, 0, 1, 0.01),
    ("snowfall", "in"): (1 / 2.54, 0, 1, 0.01),
}
FIGURE = rf"{NUMBER} ?(?:°[CF]|km/h|mph|mm|cm|in)"


class Step(NamedTuple):
    start: datetime  # Local times, without a zone.
    end: datetime
    day: object  # The date that it counts for.
    hours: int
    condition: str
    values: dict  # Metric, without the missing ones.


def known(steps, name):
    return [step.values[name] for step in steps if name in step.values]


def is_wet(step):
    return step.values.get("precipitation", 0) > 0


def chance_of(step):
    return step.values.get("precipitation_probability", 0)


def is_frosty(step):
    return step.values.get("temperature", 1) <= 0


def is_said(words, quantity, exact):
    """Whether words such as "0.4 mm" are that metric value, but for the rounding."""
    number, unit = re.fullmatch(rf"({NUMBER}) ?(.+)", words).groups()
    factor, offset, place, stored = UNITS[quantity, unit]
    if quantity in ("precipitation", "snowfall") and 0 < float(number) < place:
        place = 10 ** floor(log10(float(number)))
    return abs(float(number) - (exact * factor + offset)) <= (place + stored) / 2 + 1e-9


def points_of(degrees):
    return {each for n, each in enumerate(POINTS) if abs((degrees - 45 * n + 180) % 360 - 180) < 23}


class Listener:
    """`steps` are the asked ones that have data, and `days` all the asked dates.

    `gaps` is the set of those dates that lack an hour, a temperature or an amount. `passed` are the
    asked steps that are over, and `others` every step of the forecast.
    """

    def __init__(self, steps, days, *, gaps, passed, others):
        self.steps, self.days, self.gap_days = steps, days, gaps
        self.passed, self.others = passed, others
        self.heard = set()
        self.far_from_rain = None  # Steps, once wet spells have been told by the hour.

    def hear(self, sentences):
        """Check that all that is said is true, and that all that matters is said."""
        self.admits_gaps = any("incomplete" in sentence for sentence in sentences)
        for sentence in sentences:
            self.rest = (
                sentence if sentence.startswith("UV") else sentence[0].lower() + sentence[1:]
            )
            self.last_said = self.steps[0].start
            self.reader()()
            assert self.rest == "", f"not understood: {self.rest}"
        steps, conditions = self.steps, " ".join(step.condition for step in self.steps)
        due = {
            "precipitation": any(map(is_wet, steps)),
            "snow": any(is_wet(step) and step.values.get("snowfall") for step in steps),
            "temperature": known(steps, "temperature"),
            "frost": any(map(is_frosty, steps)),
            "gusts": max(known(steps, "wind_gusts"), default=0) >= 50,
            "uv": max(known(steps, "uv_index"), default=0) >= 8,
            "hail": "hail" in conditions,
            "gaps": self.gap_days,
            "showers": any(map(is_wet, steps)) and self.has_unannounced_showers(),
            "periods": any(step.hours > 1 for step in steps),
            "earlier rain": any(map(is_wet, self.passed)),
            **{hazard: hazard in conditions for hazard in HAZARDS.values()},
        }
        assert {name for name in due if due[name]} - self.heard == set()

    def reader(self):
        """The method that reads this kind of sentence."""
        by_opening = {
            NUMBER: self.temperatures,
            "frost |no frost|no air frost": self.cold_nights,
            "wind turning": self.turn_of_wind,
            "wind|gusts": self.wind,
            "UV": self.uv,
            "earlier today": self.earlier,
            "down to": self.dawn,
            "it was last": self.last_wet,
            "the mean temperature": self.mean,
            "some hours|there is no data": self.gaps,
            "some of this": self.periods,
            "also ": self.other_showers,
            rf"mostly dry(?: {HEDGE})?, with|{WHAT} {DAYS},.*(about|trace)": self.wet_days,
            r".*, (about \d|only a trace)": self.wet_hours,
            rf"{HAZARD}\b": self.hazard,
            "": self.dry,
        }
        return next(by_opening[each] for each in by_opening if re.match(each, self.rest))

    # Words, times and days

    def take(self, pattern):
        """Read on if the sentence goes on so. Gives the first group, or else True."""
        if not (found := re.match(pattern, self.rest)):
            return None
        self.rest = self.rest[found.end() :]
        return found[1] if found.groups() else True

    def date_of(self, words, *, or_the_next=False):
        """The one date that a day's name can mean."""
        dates = [*self.days, self.days[-1] + timedelta(1)][: None if or_the_next else -1]
        meant = [each for each in dates if words in (f"{each:%A}", f"{each:%A %-d %B}")]
        # The day after the asked ones has their first or seventh-last weekday, and needs its date.
        assert len(meant) == 1 or (len(meant) == 2 and or_the_next and meant[1] == dates[-1]), words
        return meant[0]

    def time_of(self, words):
        """A time without a day is on the date of the one that was said last."""
        if words == "the clock change":  # The same time comes round again.
            return self.last_said
        day, _, clock = words.rpartition(" ")
        date = self.date_of(day, or_the_next=True) if day else self.last_said.date()
        if clock == "midnight":
            date, clock = date + timedelta(1), "00:00"
        self.last_said = datetime.combine(date, time.fromisoformat(clock))
        return self.last_said

    def take_time(self, before):
        words = self.take(f"{before}({TIME})")
        return words and self.time_of(words)

    def take_moment(self, before, name):
        """Check "at 16:00 on Sunday", if it follows, as a time when a variable is highest."""
        if words := self.take(rf"{before} at ((?:\d\d:\d\d|midnight)(?: on {DAY})?)"):
            at = self.time_of(" ".join(reversed(words.split(" on "))))
            assert max(known(self.steps, name)) in known(self.starting(at), name)
            self.last_said = self.steps[0].start

    def starting(self, at):
        return [step for step in self.steps if step.start == at]  # Two, when the clock goes back.

    def take_days(self, before, expected):
        """Check the days that follow those words, if any do."""
        if not (words := self.take(rf"{before}({DAYS})(?! \d)")):
            return False
        if count := re.match(r"on (at least )?(\d+) of (\d+)", words):
            assert (int(count[2]), int(count[3])) == (len(expected), len(self.days))
            assert count[1] or not self.gap_days
            return True
        said = []
        for first, last in re.findall(f"({DAY})(?: to ({DAY}))?", words):
            said += [
                d for d in self.days if self.date_of(first) <= d <= self.date_of(last or first)
            ]
        assert (said or self.days) == sorted(expected)
        assert "both" not in words or len(expected) == 2
        return True

    def by_day(self, name, combine):
        values = defaultdict(list)
        for step in self.steps:
            values[step.day] += known([step], name)
        return {day: round(combine(each), 2) for day, each in values.items() if each}

    def take_best(self, before, values, best):
        winner = best(values.values(), default=None)
        return self.take_days(before, [day for day in values if values[day] == winner])

    def days_when(self, happens):
        return sorted({step.day for step in self.steps if happens(step)})

    def take_spells(self):
        spells = []
        while self.take("(?: and)?(?= on and off| from | until )"):
            has_breaks = self.take(" on and off")
            spells.append((self.take_time(" from "), self.take_time(" (?:to|until) "), has_breaks))
        return spells

    def check_spells(self, spells, happens):
        """The spells must cover every such step and no other, and give the steps in each."""
        runs = []
        for step in filter(happens, self.steps):
            before = self.steps[self.steps.index(step) - 1]
            if runs and runs[-1][-1] is before and before.end == step.start:
                runs[-1].append(step)
            else:
                runs.append([step])
        covered = []
        for start, end, has_breaks in spells or [(None, None, False)]:
            assert runs[0][0].start == (start or self.steps[0].start)
            ends = [run[-1].end for run in runs]
            count = ends.index(end or self.steps[-1].end, 1 if has_breaks else 0) + 1
            assert (count > 1) == bool(has_breaks)
            covered.append([step for run in runs[:count] for step in run])
            del runs[:count]
        assert runs == []
        return covered

    def take_figure(self, before, quantity, exact):
        words = self.take(f"{before}({FIGURE})")
        assert not words or is_said(words, quantity, exact), (words, exact)
        return words

    def take_hedge(self, pattern=f" {HEDGE}"):
        """A claim that something does not happen needs every hour, or a hedge."""
        assert self.take(pattern) or not self.gap_days

    # What falls

    def check_kinds(self, what, steps):
        conditions = [step.condition for step in steps]
        kinds = [HAZARDS.get(kind, kind) for kind in re.findall(KIND, what)]
        may_be_rain = not all(re.search("snow|drizzle", each) for each in conditions)
        for kind in kinds:
            assert (kind == "rain" and may_be_rain) or any(kind in each for each in conditions)
        heavy = [each.startswith("heavy") for each in conditions]
        assert all(heavy) if what.startswith("heavy") else any(heavy) or "heavy" not in what
        assert "light" not in what or all(re.match("light|.*drizzle", each) for each in conditions)
        assert ("snow" in what) == any("snow" in each for each in conditions)
        self.heard |= {"precipitation", *kinds}

    def amount(self, what):
        """Read the amount, the day that has most, and the snow. Gives the amount's variable."""
        is_depth = re.fullmatch(r"(\w+ )?snow( \(.*\))?", what) and "as water" not in self.rest
        name = "snowfall" if is_depth else "precipitation"
        total = sum(known(self.steps, name))
        if self.take(", only a trace"):
            assert sum(known(self.steps, "precipitation")) < 0.2
        else:
            assert self.take_figure(", about ", name, total)
        self.take(" altogether| as water")
        days = self.by_day(name, sum)
        for words, share in ((", mostly ", 0.6), (", nearly all ", 0.85)):
            self.take_days(words, [day for day in days if days[day] >= share * total - 1e-9])
        snow = sum(known(self.steps, "snowfall"))
        if self.take_figure(", including ", "snowfall", snow):
            assert self.take(" of snow")
            self.take_days(" ", self.days_when(lambda step: step.values.get("snowfall")))
        else:
            assert is_depth or not snow
        return name

    def wet_hours(self):
        self.take_hedge(f"{HEDGE}, ")
        dry = self.take("(dry|mostly dry)")
        start = dry and self.take_time(" until ")
        whats = [self.take(f"(?:, then )?({WHAT})")]
        has_breaks = self.take(" on and off")
        spells = [(start, self.take_time(" until "), has_breaks)]
        if self.take(" throughout"):
            assert all(is_wet(step) and step.hours == 1 for step in self.steps)
        if later := self.take(f", and (again|{WHAT})"):
            whats.append(whats[0] if later == "again" else later)
            spells += self.take_spells()
        covered = self.check_spells(spells, is_wet)
        for what, steps in zip(whats, covered, strict=True):
            self.check_kinds(what, steps)
        self.amount("snow" if set(re.findall(KIND, " ".join(whats))) == {"snow"} else "rain")
        chances = known(self.steps, "precipitation_probability")
        if chance := self.take(r" \((\d+)% chance\)"):
            assert int(chance) == max(chances)
        else:
            assert not 0 < max(chances, default=0) < 80
        if afterwards := self.take(", then ((?:mostly )?dry)"):
            assert not is_wet(self.steps[-1])
        near = set()
        for spell in covered:
            near |= set(range(self.steps.index(spell[0]) - 3, self.steps.index(spell[-1]) + 4))
        self.far_from_rain = [step for n, step in enumerate(self.steps) if n not in near]
        if "dry" in (dry, afterwards):
            assert all(chance_of(step) < 30 for step in self.far_from_rain)

    def wet_days(self):
        amounts = self.by_day("precipitation", sum)
        wet = [day for day in amounts if amounts[day] >= 1]
        damp = [day for day in amounts if 0 < amounts[day] < 1]
        if self.take("mostly dry"):
            self.take_hedge()
            what = self.take(f", with (?:a little|some) ({WHAT})")
            assert self.take_days(" ", damp)
            assert wet == []
            unnamed = []
        else:
            what = self.take(f"({WHAT})")
            is_daily = self.rest.startswith(" every")
            assert self.take_days(" ", wet + damp if is_daily else wet)
            named = is_daily or self.take_days(", and (?:a little|some) ", damp)
            unnamed = [] if named else damp
        self.check_kinds(what, list(filter(is_wet, self.steps)))
        name = self.amount(what)
        days = self.by_day(name, sum)
        if self.take_best("; (?:wettest|snowiest) ", days, max):
            assert self.take_figure(r" \(", name, max(days.values()))
            assert self.take(r"\)")
        if self.take("(?=; driest|; least snow)"):
            if self.passed:  # What is left of today is not compared with whole days.
                days = {day: days[day] for day in days if day != self.passed[-1].day}
            *_, end_before, last_end = {step.day: step.end for step in self.steps}.values()
            if last_end.time() not in (time(), end_before.time()) and self.steps[-1].hours == 1:
                del days[self.steps[-1].day]  # Nor is a last day that was cut short.
            assert self.take_best("; (?:driest|least snow) ", days, min)
            if self.take(r" \(a trace"):
                assert 0 < min(days.values()) < 0.2
            else:
                assert self.take_figure(r" \(", name, min(days.values()))
            assert self.take(r"\)")
            assert not self.gap_days
        dry = [day for day in amounts if not amounts[day]]
        if self.gap_days and (words := self.take(f"; (?:mostly )?dry ({DAYS})")):
            assert {self.date_of(each) for each in re.findall(DAY, words)} <= set(
                dry
            ) - self.gap_days
        self.take_days("; (?:mostly )?dry ", dry)
        if rest := self.take("; otherwise (dry|mostly dry)"):
            self.take_hedge()
            chances = self.by_day("precipitation_probability", max)
            assert dry
            assert rest == "mostly dry" or not unnamed
            assert rest == "mostly dry" or all(
                chances.get(day, 0) < 30 for day in set(dry) - self.gap_days
            )

    def dry(self):
        assert not any(map(is_wet, self.steps))
        chances = self.by_day("precipitation_probability", max)
        chance = max(chances.values(), default=0)
        if is_dry := self.take("dry"):
            self.take_hedge()
        sky = self.take(f"(?:; )?({SKY})")
        if at := self.take_time(" until "):
            change = self.steps.index(next(step for step in self.steps if step.end > at))
            self.check_sky(sky, self.steps[:change])
            self.check_sky(self.take(f", then ({SKY})"), self.steps[change:])
        elif sky:
            self.check_sky(sky, self.steps)
        if words := self.take("(?: and )?(dry|mainly dry)"):
            self.take_hedge()
            is_dry = words == "dry"
        assert not is_dry or (chance < 30 and known(self.steps, "precipitation"))
        if self.take(f"(?:[,;] )?(?={HINT})"):
            self.showers(self.steps)
        else:
            assert chance < 30

    def dry_days_chances(self):
        chances = self.by_day("precipitation_probability", max)
        return {day: chances[day] for day in chances if day not in self.days_when(is_wet)}

    def has_unannounced_showers(self):
        if self.far_from_rain is None:
            return max(self.dry_days_chances().values(), default=0) >= 60
        return any(chance_of(step) >= 60 for step in self.far_from_rain)

    def other_showers(self):
        self.take("also ")
        self.showers(self.far_from_rain)
        self.heard.add("showers")

    def showers(self, steps):
        """Read a chance with no amount. It is about those steps, unless it names days."""
        hint, chances = self.take(f"({HINT})"), self.dry_days_chances()
        days = [day for day in chances if chances[day] >= 60]
        days = days or [day for day in chances if chances[day] >= 30]
        if self.take_days(" ", days):
            steps = [step for step in self.steps if step.day in days]
            lowest = min(chances[day] for day in days)
        else:
            lowest = max(map(chance_of, steps))
            if spells := self.take_spells():
                self.check_spells(spells, lambda step: step in steps and chance_of(step) >= 30)
        doubt = "very likely" if lowest >= 80 else "likely" if lowest >= 60 else "perhaps"
        assert re.findall("perhaps|(?:very )?likely", hint) == [doubt]
        highest = max(map(chance_of, steps))
        said = self.take(rf" \({'up to ' * (lowest < highest)}(\d+)%\)")
        assert int(said) == highest if said else highest < 30
        if "snow" in hint:
            assert any(
                re.search("snow|sleet", step.condition) or step.values.get("temperature", 9) <= 1
                for step in self.steps
            )

    def check_sky(self, words, steps):
        def share(pattern):
            hours = [step.hours for step in steps if re.search(pattern, step.condition)]
            return sum(hours) / sum(step.hours for step in steps if step.condition) + 1e-9

        clear, cloudy = share("clear"), share("^(?!.*clear|partly).")
        assert {
            "clear": clear >= 0.85,
            "mostly clear": clear >= 0.6,
            "partly cloudy": max(clear, cloudy) < 0.61,
            "mostly cloudy": cloudy >= 0.6,
            "cloudy": cloudy >= 0.85,
            "foggy": share("fog") >= 1,
        }[words]
        self.heard |= {"fog"} if words == "foggy" else set()

    def hazard(self):
        hazard = HAZARDS[self.take(HAZARD)]
        if self.take(" that may bring hail"):
            assert any("hail" in step.condition for step in self.steps)
            self.heard.add("hail")
        self.heard.add(hazard)
        if not self.take_days(" ", self.days_when(lambda step: hazard in step.condition)):
            self.check_spells(self.take_spells(), lambda step: hazard in step.condition)

    def what_fell(self, steps):
        if not self.take("a trace"):
            name = "snowfall" if re.match(f"{FIGURE} of snow", self.rest) else "precipitation"
            assert self.take_figure("", name, sum(known(steps, name)))
        what = self.take(" of (rain|snow|precipitation|freezing rain|freezing drizzle)")
        freezes = ["freezing" in step.condition for step in steps if is_wet(step)]
        assert all(freezes) == ("freezing" in what)
        assert self.take(r" \(freezing at times\)") or any(freezes) == all(freezes)
        assert what != "rain" or not any(known(steps, "snowfall"))
        end = self.take(rf", until ({TIME})").replace("midnight", "00:00")
        assert end == f"{[step.end for step in steps if is_wet(step)][-1]:%H:%M}"

    def last_wet(self):
        self.take("it was last")
        self.take_hedge(" known to be")
        last = self.days_when(is_wet)[-1]
        assert self.take_days(" wet ", [last])
        assert self.take(": ")
        self.what_fell([step for step in self.steps if step.day == last])

    def earlier(self):
        self.take("earlier today: ")
        if any(map(is_wet, self.passed)):
            self.what_fell(self.passed)
            self.heard.add("earlier rain")
        for words, best in (("low", min), ("high", max)):
            exact = best(known(self.passed, "temperature"), default=None)
            self.take_figure(f"(?:; )?a {words} of ", "temperature", exact)

    # Temperatures

    def mean(self):
        values = known(self.steps, "temperature")
        assert self.take_figure(
            "the mean temperature was ", "temperature", sum(values) / len(values)
        )

    def temperatures(self):
        values = known(self.steps, "temperature")
        low = self.take(rf"({NUMBER}) to ")
        high = self.take_figure("", "temperature", max(values))
        assert is_said(f"{low}{high[-2:]}" if low else high, "temperature", min(values))
        self.take_moment(", peaking", "temperature")
        self.take_best(", warmest ", self.by_day("temperature", max), max)
        self.take_best(", coldest ", self.by_day("temperature", min), min)
        if self.take(", with frost"):
            assert min(values) <= 0
            self.heard.add("frost")
            if not self.take_days(" ", self.days_when(is_frosty)):
                spells = self.take_spells()
                if self.gap_days or any(step.hours > 1 for step in self.steps):
                    assert spells == []
                elif spells or not self.admits_gaps:
                    self.check_spells(spells, is_frosty)
        elif self.take(", with no frost"):
            assert min(values) > 3
            assert not self.gap_days
        elif self.take(", with ground frost or ice possible"):
            assert 0 < min(values) <= 5
        self.feel()
        if self.take("; the two days' highs are much the same"):
            every = self.passed + self.steps
            one, other = (
                max(known([step for step in every if step.day == day], "temperature"))
                for day in {step.day for step in every}
            )
            assert abs(one - other) < 2.01
        elif change := self.take("; (warmer|colder) on "):
            day = self.date_of(self.take(f"({DAY})"))
            before, high = (
                max(
                    known(
                        [step for step in self.passed + self.steps if step.day == each],
                        "temperature",
                    )
                )
                for each in (day - timedelta(1), day)
            )
            least = 2 if len({step.day for step in self.passed + self.steps}) == 2 else 5
            assert (high - before if change == "warmer" else before - high) > least - 0.01
            assert self.take_figure(", with a high of ", "temperature", high)

    def feel(self):
        self.heard.add("temperature")
        felt = known(self.steps, "apparent_temperature") or [None]
        for words, best in (("as cold as", min), ("as hot as", max), ("like", min)):
            self.take_figure(f", feeling {words} ", "temperature", best(felt))

    def cold_nights(self):
        lows = self.by_day("temperature", min)
        if self.take_days("frost ", self.days_when(is_frosty)):
            self.heard.add("frost")
        else:
            assert min(lows.values()) > (0 if "air frost" in self.rest else 3)
            assert self.take(f"no (?:air )?frost in {len(self.days)} nights")
            self.take_hedge()
            self.take(", though ground frost is possible")
            self.heard.add("no frost")
        is_above = "just above" in self.rest
        low = self.take_figure(
            "; the coldest is (?:just above )?", "temperature", min(lows.values())
        )
        assert low
        assert is_above == (low in ("0°C", "32°F") and min(lows.values()) > 0)
        self.take_best(" ", lows, min)
        self.feel()

    def dawn(self):
        low = self.take(f"down to ({FIGURE}) before sunrise at ")
        self.last_said = self.steps[-1].end  # A single night has only one sunrise.
        words = self.take(rf"(\d\d:\d\d(?: on {DAY})?)")
        sunrise = self.time_of(" ".join(reversed(words.split(" on "))))
        night_ends = sunrise.replace(
            hour=6 - bool(self.steps[0].start.minute), minute=self.steps[0].start.minute
        )
        late = [step for step in self.others if step.end > night_ends and step.start <= sunrise]
        exact = min(known(late, "temperature"))
        assert is_said(low, "temperature", exact)
        frost = self.take(", with (frost|no frost|ground frost or ice possible)")
        assert (frost or "")[:2] == ("fr" if exact <= 0 else "gr" if exact <= 3 else "")
        assert frost != "frost" or "no frost" not in self.heard

    # Wind, sun and gaps

    def wind(self):
        name, speeds = "wind_speed", known(self.steps, "wind_speed")
        self.take("windy at times, with ")
        if self.take_figure("wind (?:up to )?", "wind", max(speeds, default=None)):
            strongest = [step for step in self.steps if step.values.get(name) == max(speeds)]
            if point := self.take(r" from the (\w+)"):
                assert point in points_of(known(strongest, "wind_direction")[0])
        gusts = max(known(self.steps, "wind_gusts"), default=None)
        if self.take_figure("(?:, with )?gusts to ", "wind", gusts):
            name = "wind_gusts"
            self.heard.add("gusts")
        self.take_moment("", name)
        self.take_best(" ", self.by_day(name, max), max)

    def turn_of_wind(self):
        before, after = self.take(r"wind turning from (\w+ to \w+)").split(" to ")
        at = self.take_time(" by ")
        earlier = [step for step in self.steps if step.start <= at]
        assert any(before in points_of(each) for each in known(earlier, "wind_direction"))
        assert any(after in points_of(each) for each in known(self.starting(at), "wind_direction"))
        assert (POINTS.index(after) - POINTS.index(before)) % 8 not in (7, 0, 1)

    def uv(self):
        self.heard.add("uv")
        index = int(self.take(r"UV (?:up to )?(\d+)"))
        assert abs(index - max(known(self.steps, "uv_index"))) <= 0.5
        self.take(", and 3 or more")
        if spells := self.take_spells():
            self.check_spells(spells, lambda step: step.values.get("uv_index", 0) >= 3)

    def gaps(self):
        self.heard.add("gaps")
        if end := self.take_time("there is no data after "):
            assert end == self.steps[-1].end
        assert self.take("(?:some hours are missing)?, so this is incomplete|there is no data")

    def periods(self):
        self.heard.add("periods")
        assert any(step.hours > 1 for step in self.steps)
        assert self.take(r"some of this comes in six-hour periods, [a-z ]+")
