"""What each label says of the dependent, in the words of docs/concepts.md."""

MEANINGS = {
    "alternation": "offers another possibility.",
    "attribution": "says who said or thought something.",
    "causal": "gives the cause or the result of an event.",
    "comment": "gives an opinion or an interpretation.",
    "concession": "admits a fact that would lead you to expect the opposite.",
    "condition": "says what the other part depends on.",
    "conjunction": "adds a point of equal standing, or moves to the next topic.",
    "contrast": "points out a difference, an exception or a replacement.",
    "elaboration": "adds a detail, an example or a definition.",
    "explanation": "gives evidence or a justification for a claim or a request.",
    "frame": "gives background that helps the reader to understand.",
    "mode": "says how something is done, or what it is like.",
    "organization": "guides the reader, as a heading, an announcement or a summary does.",
    "purpose": "gives the goal of an action.",
    "query": (
        "is one half of an exchange, "
        "such as a question and its answer, or a problem and its solution."
    ),
    "reformulation": "says the same thing again, usually in other words.",
    "temporal": "places an event in time, or gives its circumstances.",
    "same-unit": "continues a unit that was interrupted.",
}
