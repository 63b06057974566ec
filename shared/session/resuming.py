"""Finds the interrupted session that `--resume` means."""

from pathlib import Path

import msgspec

from dejagaze.shared.bus.messages import Start
from dejagaze.shared.errors import InputError
from dejagaze.shared.session.earlier import earlier_sessions
from dejagaze.shared.session.settings import Settings

# All other settings decide what is shown and scored, and so stay as the session had them.
FREE_TO_CHANGE = ("out", "speed", "port", "resume", "address", "display")


def find_interrupted(settings: Settings) -> tuple[Path, Start]:
    sessions, damaged = earlier_sessions(Path(settings.out))
    latest = max((one.start.started for one in sessions), default="")
    found = [
        (path, start)
        for path, start, onsets, finished in sessions
        if not (finished or start.settings.get("search"))
        and settings.participant in (None, start.participant)
        # A false start frees its id and its list, so a later session may have taken them.
        and (onsets or start.started == latest)
    ]
    participants = sorted({start.participant for _, start in found})
    if len(participants) > 1:
        raise InputError(
            f"{settings.out}: {', '.join(participants)} can be resumed; name one with --participant"
        )
    if not found:
        whose = f" of {settings.participant!r}" if settings.participant else ""
        hint = next(iter(damaged.values()), "check --out")
        raise InputError(f"{settings.out}: no interrupted session{whose} to resume; {hint}")
    return max(found, key=lambda one: one[1].started)


def with_resumed(settings: Settings) -> Settings:
    if not settings.resume:
        return settings
    path, start = find_interrupted(settings)
    own = msgspec.structs.asdict(settings)
    earlier = {name: value for name, value in start.settings.items() if name in own}
    names = [[Path(file).name for file in files] for files in (settings.model, earlier["model"])]
    if settings.model and names[0] != names[1]:
        raise InputError(f"{path}: a resumed session keeps its models; leave out --model")
    kept = {name: own[name] for name in FREE_TO_CHANGE} | {"participant": start.participant}
    # These may have moved. Planning and the classifier check that they are still the same.
    kept |= {name: own[name] or earlier[name] for name in ("experiment", "model")}
    return msgspec.convert(earlier | kept, Settings)
