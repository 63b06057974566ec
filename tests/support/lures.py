"""A study of two days and two groups, with lures, pairs and a condition, from tables alone."""

from PIL import Image

EXPERIMENT = """
name = "lures"
groups = ["young", "older"]

[screen]
width_px = 800
height_px = 600
px_per_degree = 25

[images]
fit_width_px = 300

[[phase]]
kind = "trials"
name = "study"
table = "study-{list}.csv"
order = "shuffled"
duration_ms = DURATION
cross_ms = [100, 200]
question = "Is it {depth}?"
question_ms = 100
answers = { yes = "f", no = "j" }
deadline_ms = DURATION

[[phase]]
kind = "end_session"

[[phase]]
kind = "trials"
name = "test"
table = "test-{list}.csv"
order = "shuffled"
duration_ms = DURATION
cross_ms = 100
answers = { old = "f", similar = "g", new = "j" }
prompt = "{old} old, {similar} similar, {new} new"

[[phase]]
kind = "trials"
name = "pairs"
table = "pairs-{list}.csv"
duration_ms = DURATION
cross_ms = 100
blank_ms = 200
"""


def write_lures(folder, *, duration_ms=2000, each=4):
    """Each list studies 3 x `each` pictures: to be tested as old, by a lure, and in a pair."""
    (folder / "images").mkdir(parents=True)
    (folder / "experiment.toml").write_text(EXPERIMENT.replace("DURATION", str(duration_ms)))
    for number in range(6 * each):
        for version, green in (("a", 0), ("b", 120)):
            colour = (255 - 3 * number, green, 3 * number)
            Image.new("RGB", (60, 40), colour).save(folder / "images" / f"{number}{version}.png")
    for list_number in (1, 2):
        own, other = (range(half, 6 * each, 2) for half in (list_number - 1, 2 - list_number))
        tables = {
            "study": ["image,depth", *(f"{n}a.png,{'red' if n % 4 < 2 else 'alive'}" for n in own)],
            "test": [
                "image,studied,correct,probe",
                *(f"{n}a.png,,old,old" for n in own[:each]),
                *(f"{n}b.png,{n}a.png,similar,lure" for n in own[each : 2 * each]),
                *(f"{n}a.png,,new,foil" for n in other[:each]),
            ],
            "pairs": ["image_1,image_2"],
        }
        for side, pair in enumerate(zip(own[2 * each :], other[2 * each :], strict=True)):
            tables["pairs"].append(",".join(f"{n}a.png" for n in pair[:: 1 if side % 2 else -1]))
        for name, lines in tables.items():
            (folder / f"{name}-{list_number}.csv").write_text("\n".join(lines) + "\n")
    return folder
