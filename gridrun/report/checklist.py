"""Which items of TRIPOD+AI (Collins et al., 2024) a report answers, and which it cannot know."""

from collections.abc import Iterable

from gridrun.report.exhibits import Listing, Section

_METHODS = "Methods"
# By item: its topic, where every report answers it, and what the authors must add even so.
_ITEMS = {
    "1, 2": ("Title and abstract", "", ""),
    "3a–c, 4": ("Background, population, inequalities and objectives", "", ""),
    "5a–b": ("Sources of the data, and dates", "", ""),
    "6a–c": ("Setting, eligibility and treatments", "", ""),
    "7": ("Preparing the data", _METHODS, "What was done before these files"),
    "8a–c": ("Defining and assessing the outcome", "", ""),
    "9a": ("Choosing the predictors", _METHODS, "Why these genes and covariates were measured"),
    "9b–c": ("Measuring the predictors", "", ""),
    "10": ("Sample size", "", "How the size was arrived at"),
    "11": ("Missing data", _METHODS, "Why values are missing"),
    "12a–c": ("Splitting, modelling and internal validation", _METHODS, ""),
    "12d": ("Handling differences between clusters", "", ""),
    "12e": ("Measures of performance", _METHODS, ""),
    "12f, 24": ("Updating the model", "", ""),
    "12g, 22": (
        "The full model, and how it predicts",
        "The files of gridrun panel",
        "Sharing them",
    ),
    "13": ("Class imbalance", _METHODS, ""),
    "14": ("Fairness", "", ""),
    "15": ("The model’s output and cut-offs", "", "Why this cut-off suits its use"),
    "16, 20c": ("How the evaluation’s samples differ from the training’s", "", ""),
    "17, 18a–e": ("Ethics, funding, interests, protocol, registration, data", "", ""),
    "18f": ("Code", _METHODS, "Sharing the command and any plug-in"),
    "19": ("Involving patients and the public", "", ""),
    "20a": ("Flow of participants", "", ""),
    "20b": ("Characteristics of the participants", "", "Any that the sheet lacks"),
    "21": ("Numbers of participants and events", _METHODS, ""),
    "23a": ("Performance, with intervals", "", "Performance in key subgroups"),
    "23b": ("Performance across clusters", "", ""),
    "25, 26, 27a–c": ("Interpretation, limitations and use in care", "", ""),
}


def checklist(sections: Iterable[Section]) -> Section:
    answered = {item: section.title for section in sections for item in section.items}
    rows = [
        [item, topic, where or "–", (left or "–") if where else "All of it"]
        for item, (topic, usual, left) in _ITEMS.items()
        for where in [answered.get(item, usual)]
    ]
    columns = dict.fromkeys(["Item", "Topic", "Answered under", "Left to the authors"], "")
    caption = "The topics are abridged: see Collins et al., BMJ 2024;385:e078378."
    table = Listing("tripod", "TRIPOD+AI items", caption, columns, rows)
    return Section("What is left for the paper?", [table], folded=True)
