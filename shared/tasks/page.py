"""Does this page hold a relevant picture?"""

from dejagaze.shared.tasks.task import DESIGN_FACTORS, DesignFactor, Task

PAGE = Task(
    name="page",
    label="relevant",
    pages=True,
    fixed_window=False,
    methods={"default": "relevance.page:DefaultPage", "klami": "relevance.klami:KlamiPage"},
    baselines={
        **DESIGN_FACTORS,
        "image": DesignFactor(
            "image identity",
            "which page it is",
            "trust only the results with pages held out too, and let every page be relevant for "
            "some people and not for others",
        ),
        "duration": DesignFactor("time on the page"),
    },
    classes=("irrelevant", "relevant"),
    signal="relevance",
    question="whether the page held something relevant",
    response_question="whether the participant answered yes",
)
