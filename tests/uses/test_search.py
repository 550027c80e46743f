import pytest
from random_trees import tree_document


@pytest.fixture
def document():
    reason = ("NS", "causal-cause", "We left", "because it rained ,")
    document = tree_document(("NS", "causal-result", reason, ("NN", "joint-list", "so", "and")))
    for relation, score in zip(document.relations, [0.9, 0.5, None], strict=True):
        relation.score = score
    return document


@pytest.mark.parametrize(
    ("filters", "places"),
    [
        ({}, [0, 1, 2]),
        ({"label": "causal"}, [0, 1]),
        ({"label": "Causal-Result"}, [1]),
        ({"label": ["causal-cause", "conjunction"]}, [0, 2]),
        ({"label": "query"}, []),
        ({"label": "causal", "min_score": 0.7}, [0]),
        ({"min_score": 0.9}, [0, 2]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_filters_keep_the_relations_that_fit(document, filters, places):
    assert document.find(**filters) == [document.relations[place] for place in places]


def test_slips_are_pointed_out(document, recwarn):
    with pytest.warns(UserWarning, match="no label 'casual'. The labels are .*causal"):
        assert document.find(label="casual") == []
    with pytest.raises(ValueError, match="from 0 to 1"):
        document.find(min_score=70)
    document.relations[0].label = "support"
    assert document.find(label=["support", "attack"]) == document.relations[:1]
    assert not recwarn


def test_a_tuned_parsers_name_is_no_slip(document, recwarn):
    document._classes = [("NS", "causal", "Warum")]
    assert document.find(label="warum") == [] and not recwarn
