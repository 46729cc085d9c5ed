"""What today's code has lost of a release's. Each function yields the losses, in words."""

UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")


def changed_values(released, today, path=""):
    """An object may gain fields. A summary or a credit may be reworded. The rest must be equal."""
    if isinstance(released, dict) and isinstance(today, dict):
        yield from each_kept(changed_values, released, today, path)
    elif isinstance(released, list) and isinstance(today, list):
        if len(released) != len(today):
            yield f"{path} had {len(released)} items, and has {len(today)}"
        for index, pair in enumerate(zip(released, today, strict=False)):
            yield from changed_values(*pair, f"{path}[{index}]")
    elif released != today and not path.endswith(("/summary", "/attribution")):
        yield f"{path} was {released!r}, and is {today!r}"


def each_kept(compare, released, today, path):
    for name in released:
        if name in today:
            yield from compare(released[name], today[name], f"{path}/{name}")
        else:
            yield f"{path}/{name} is gone"


def missing_names(released, today, path):
    return (f"{path}/{name} is gone" for name in released if name not in today)


def moved_names(released, today, path):
    """For what is told by its position, so that additions must come last."""
    if today[: len(released)] != released:
        yield f"{path} began with {released}, and is {today}"


def narrowed_input(released, today, path):
    """Today's schema must take all that the released one took, with the same defaults."""
    for name in set(today.get("required", ())) - set(released.get("required", ())):
        yield f"{path}/{name} has become required"
    for word in ("type", "pattern", "format", "enum", *UPPER_BOUNDS, *LOWER_BOUNDS):
        if word in today and not (word in released and _allows(word, released[word], today[word])):
            yield f"{path}: {word} was {released.get(word)!r}, and is {today[word]!r}"
    if "default" in released:
        yield from changed_values(released["default"], today.get("default"), f"{path}/default")
    yield from moved_names(released.get("positional", []), today.get("positional", []), path)
    yield from _in_parts(narrowed_input, released, today, path)


def weakened_output(released, today, path):
    """Each field keeps its type, and one that was always there still is."""
    if "type" in released:
        yield from changed_values(released["type"], today.get("type"), f"{path}/type")
    for name in set(released.get("required", ())) - set(today.get("required", ())):
        yield f"{path}/{name} is no longer always given"
    yield from _in_parts(weakened_output, released, today, path)


def _allows(word, released, today):
    if word in UPPER_BOUNDS:
        return today >= released
    if word in LOWER_BOUNDS:
        return today <= released
    if word == "enum":
        return set(today) >= set(released)
    return today == released or (released, today) == ("integer", "number")


def _in_parts(compare, released, today, path):
    yield from each_kept(compare, released.get("properties", {}), today.get("properties", {}), path)
    for word in ("items", "additionalProperties"):
        if isinstance(released.get(word), dict):
            yield from compare(released[word], today.get(word) or {}, f"{path}[]")
