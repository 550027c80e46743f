import pytest

import hf_disrpt
from hf_disrpt.models.bundled import FOLDER


def test_mini_fits_its_size_limit_and_has_its_licence():
    assert sum(path.stat().st_size for path in (FOLDER / "mini").iterdir()) < 25_000_000
    assert "non-commercial" in (FOLDER / "LICENSE").read_text(encoding="utf-8")


@pytest.mark.bundled
def test_mini_parses_english_and_chinese():
    parse = hf_disrpt.pipeline()
    document = parse("We stayed home because it rained. Although it was cold, nobody minded.")
    assert [edu.text for edu in document.edus] == [
        "We stayed home",
        "because it rained.",
        "Although it was cold,",
        "nobody minded.",
    ]
    assert [span.text for span in document.connectives] == ["because", "Although"]
    links = {(r.source[0].text, r.target[0].text, r.label) for r in document.relations}
    assert ("because it rained.", "We stayed home", "causal") in links
    assert ("Although it was cold,", "nobody minded.", "concession") in links
    assert [edu.text for edu in parse("因为下雨，所以比赛取消了。").edus] == [
        "因为下雨，",
        "所以比赛取消了。",
    ]
