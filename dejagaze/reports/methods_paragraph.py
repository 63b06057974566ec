"""What was done, in words for a paper, made from the result's own record of the run."""

from dejagaze.evaluation.folds import IMAGE_GROUPS
from dejagaze.evaluation.personal import EQUAL_WEIGHT_VIEWINGS, OWN_FOLDS
from dejagaze.reports.evaluation_text import task_of
from dejagaze.reports.page import software
from dejagaze.reports.tables import Result, counted, exclusions, listed, participants
from dejagaze.shared.gaze.areas.mean_shift import SCALE_DEG
from dejagaze.shared.gaze.geometry import Screen

THESIS = "Nishimura (2015)"


def of_evaluation(result: Result, screen: Screen) -> str:
    settings, names = result["settings"], list(result["methods"])
    task = task_of(result)
    binary = task.binary
    question = task.response_question if settings["label"] == "response" else task.question
    positive = f" ({result[f'{task.positive}_viewings']:,} positive)" if binary else ""
    split = (
        "leaving one participant out at a time"
        if settings["leave_one_out"]
        else f"{settings['folds']}-fold cross-validation over participants"
    )
    missing = result["methods"][names[0]]["no_prediction"]
    sentences = [
        *_gaze(result, screen),
        f"The {'method' if len(names) == 1 else 'methods'} {listed(names)} predicted "
        f"{question}, for {counted(result['viewings'], task.unit)}"
        f"{positive}, by {split}. Everything was fitted inside the training folds"
        f"{', and a probability above 0.5 counted as positive' * binary}.",
    ]
    if binary:
        sentences.append(
            "Before the folds were pooled, each model's learnt class prior was replaced by that of "
            "the whole data."
        )
    if settings["hold_out_images"] or result["methods"][names[0]].get("pages_held_out"):
        sentences.append(
            f"{'Images' if settings['hold_out_images'] else 'In a second pass, images'} were split "
            f"into up to {IMAGE_GROUPS} groups, and each {task.unit} was scored by a model "
            "trained on neither its participant nor its group of images."
            + " Each training set was thinned to the data's share of positives."
            * (task.pages and binary)
        )
    if settings["protocol"]:
        sentences.append(
            f"Following {THESIS}, section 4.1.1, the first and second viewings of each repeated "
            "image were judged, and training used equally many viewings of each class, drawn at "
            "random within participant and category."
        )
    if result["unjudged_viewings"]:
        why = (
            "outside that protocol"
            if settings["protocol"]
            else f"unlabelled, excluded or not at {task.judged_phase}"
            if task.judged_phase
            else "unlabelled or excluded"
        )
        others = counted(result["unjudged_viewings"], f"further {task.unit}")
        sentences.append(f"Not judged: {others}, {why}.")
    sentences += exclusions(result)
    if settings["accuracy"]:
        sentences.append(
            f"The threshold for answering at an accuracy of {settings['accuracy']:.0%} was chosen "
            "by a further cross-validation over the participants of each training fold."
        )
    if task.pages and any(entry["no_prediction"] for entry in result["methods"].values()):
        tie = ", and as a tie in the AUC" * binary
        sentences.append(f"A page with no prediction counted as wrong{tie}.")
    elif missing:
        sentences.append(f"The metrics omit {counted(missing, 'viewing')} with no prediction.")
    if result["personal"]:
        sentences.append(
            f"After Klami et al. (2008), user-specific models were judged in {OWN_FOLDS} folds of "
            f"the participant's own {task.unit}s, with the share of each class kept fixed. The "
            "blend was the mean of the user-specific and global probabilities, weighted n to "
            f"{EQUAL_WEIGHT_VIEWINGS} for n training {task.unit}s of their own."
        )
    if result["skipped"]:
        sentences.append(f"The data could not train {listed(list(result['skipped']))}.")
    sentences.append(
        f"Intervals are {settings['confidence']:.0%} expanded percentile intervals from "
        f"{settings['resamples']:,} bootstrap resamples of participants."
    )
    if result["comparisons"]:
        pairs = counted(len(result["comparisons"]), "pair")
        sentences.append(
            f"Methods were compared on the same resamples, with Holm's correction over {pairs}."
        )
    if settings["permutations"]:
        sentences.append(
            "For the permutation test, labels were shuffled within participant and every fold was "
            f"trained again, {counted(settings['permutations'], 'time')}."
        )
    found = listed(result["confounds"])
    gazeless = [name for name in result["baselines"] if name not in task.rules]
    sentences.append(
        f"Baselines that use no gaze ({', '.join(gazeless)}) were fitted in the same "
        "folds. Checks of the design found "
        + (f"the label confounded with {found}." if found else "no confound in what was recorded.")
    )
    return " ".join([*sentences, _software(result)])


def of_analysis(result: Result, screen: Screen) -> str:
    quality, layouts = result["quality"], result["layouts"]
    sentences = [
        *_gaze(result, screen),
        f"Of {counted(quality['viewings'], 'viewing')}, {quality['usable']:,} had enough gaze.",
    ]
    if result["behaviour"]:
        sentences.append("Sensitivity (d') and criterion used the log-linear correction.")
    sources = {
        "from_items": "from the boxes of the images' parts",
        "from_gaze": f"from mean shift at a scale of {SCALE_DEG:.1f} degrees on pooled fixations",
    }
    used = [
        f"{how} for {counted(layouts[k], 'layout')}" for k, how in sources.items() if layouts[k]
    ]
    if used:
        sentences.append(
            f"Areas of interest came {listed(used)}. "
            "A layout is a category, or an image that has none. Fixations more than 0.5 degrees "
            "from every box, or 1.4 degrees from every clustered fixation, were in no area."
        )
    if any(result["effects"].values()):
        sentences.append(f"The scanpath measures follow {THESIS}, section 3.2.5.4.")
    if result["participants"] > 1:
        sentences.append(
            "Each measure was averaged within participant and compared by a two-sided paired "
            "t-test over participants, with Holm's correction over the measures of one contrast."
        )
    if markov := result["markov"]:
        sentences.append(
            "Markov error and path distance between the unseen and seen transition matrices were "
            f"averaged over {counted(markov['layouts'], 'layout')} and tested against "
            f"{markov['permutations']} permutations that swapped the classes within participants."
        )
    if likeness := result["likeness"]:
        sentences.append(
            f"For {counted(likeness['pairs'], 'repeat viewing')}, string-edit likeness to the "
            f"person's own first scanpath was set against up to {likeness['permutations']} other "
            "first scanpaths drawn at random for each baseline."
        )
    return " ".join([*sentences, _software(result)])


def _gaze(result: Result, screen: Screen) -> list[str]:
    detector, window_ms = result["settings"]["detector"], result["settings"]["window_ms"]
    why = ", since the data lacks their timing" * task_of(result).fixed_window
    return [
        f"The data came from {participants(result)}, on a screen of {screen}.",
        f"Fixations were detected from the samples with the '{detector}' preset."
        if detector
        else "Fixations were taken as the data gives them.",
        f"The first {window_ms:g} ms of each viewing were used."
        if window_ms
        else f"All fixations of each viewing were used{why}.",
    ]


def _software(result: Result) -> str:
    return f"The software was {software()}, with seed {result['settings']['seed']}."
