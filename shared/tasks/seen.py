"""Has the person seen this picture before?"""

from dejagaze.shared.tasks.task import GENERAL_METHODS, Task

_THESIS = {
    "msl": "thesis.discriminative:SaccadeLength",
    "vec": "thesis.discriminative:SaccadeVector",
    "dur": "thesis.discriminative:Durations",
    "exp": "thesis.discriminative:Experimental",
    "sig": "thesis.discriminative:Significance",
    "all-features": "thesis.discriminative:AllFeatures",
    "dcs": "thesis.spatial:MeanShiftClusters",
    "mog": "thesis.spatial:GaussianMixtures",
    "uc-ia": "thesis.string_edit:UniformImagewise",
    "ws-ia": "thesis.string_edit:WeightedImagewise",
    "uc-pa": "thesis.string_edit:UniformPairwise",
    "ws-pa": "thesis.string_edit:WeightedPairwise",
    "mc1": "thesis.markov:FirstOrderChain",
    "mc2": "thesis.markov:SecondOrderChain",
    "hmmm": "thesis.hidden_markov:PositionModel",
    "hmmd": "thesis.hidden_markov:DurationModel",
}
THESIS_METHODS = tuple(_THESIS)

SEEN = Task(
    name="seen",
    label="seen",
    judged_phase="test",
    verdicts=True,
    protocols=("thesis",),
    methods={**GENERAL_METHODS, **_THESIS, "entropy": "thesis.markov:Entropy"},
    method_sets={"thesis": THESIS_METHODS},
    classes=("unseen", "seen"),
    signal="memory",
    question="whether the participant had seen the image before",
    response_question="whether the participant answered 'seen'",
)
