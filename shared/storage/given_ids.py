"""The ids that a folder's sessions have used up. They outlive the recordings themselves."""

from contextlib import suppress
from pathlib import Path

import msgspec

from dejagaze.shared.bus.messages import Start
from dejagaze.shared.storage.recording import RECORDS, records_folder


class GivenId(msgspec.Struct):
    participant: str
    simulated: bool


def note_given_id(recording: Path, start: Start) -> None:
    file = records_folder(recording.parent, "ids") / f"{Path(start.session).name}.json"
    file.write_bytes(msgspec.json.encode(GivenId(start.participant, start.setup.simulated)))


def given_ids(folder: Path) -> dict[str, GivenId]:
    """By the session that each was given to, whose recording may be gone."""
    found = {}
    for file in sorted((folder / RECORDS / "ids").glob("*.json")):
        with suppress(msgspec.DecodeError):  # cut off by a crash; the next session writes it again
            found[file.stem] = msgspec.json.decode(file.read_bytes(), type=GivenId)
    return found
