"""Subtitles and chat logs as input."""

import docx
import pytest
import turbohtml
from prose_samples import by_rule, texts
from reportlab.pdfgen.canvas import Canvas
from samples import save

from hf_disrpt import Document, read, render, write

LEFT = "We left because it rained."


SRT = """1
00:00:01,000 --> 00:00:02,000
ANA: <i>We stayed home</i>

2
00:00:02,000 --> 00:00:03,000
{\\an8}because 1 < 2.

3
00:00:03,000 --> 00:00:04,000
[thunder]
- Why?
- Ben Ode: Rain &amp; wind.

4
00:00:09,000 --> 00:00:10,000
1984
"""
VTT = """WEBVTT

NOTE a comment

opening
00:01.000 --> 00:02.000 align:start
<v Ana>We stayed home

00:02.000 --> 00:03.000
<v.loud Ana>because 1 &lt; 2.</v> <v Ben>Why?

00:03.000 --> 00:04.000
<v Ben Ode>Rain &amp; wind.

00:09.000 --> 00:10.000
1984
"""


@pytest.mark.parametrize(("name", "text"), [("a.srt", SRT), ("a.VTT", VTT)])
def test_subtitles_run_on_across_cues_without_times_or_speakers(tmp_path, name, text):
    path = save(tmp_path / name, "\ufeff\n" + text.replace("\n", "\r\n"))
    assert texts(path) == ["We stayed home because 1 < 2.", "Why?", "Rain & wind.", "1984"]
    assert "\n\nBen Ode: Rain" in read(path)[0].text


@pytest.mark.parametrize(
    ("cues", "speakers"),
    [
        (["Remember: We leave at noon.", "- NOTE: It rains.", "Step 2: Go."], []),
        (["Recuerda: salimos hoy.", "Zum Beispiel: wir gehen."], []),
        (["We left.", "Wichtig: Der Hafen ist zu."], []),
        (["WE LEFT.", "PROBLEM: IT RAINED."], []),
        (["Ana: We left.", "Ben: Why?", "Remember: It rained."], ["Ana", "Ben"]),
        (["We left.", "Ana: Why?", "BEN: rain.", "Ana: So?"], ["Ana", "BEN"]),
    ],
)
def test_a_word_before_a_colon_is_a_speaker_only_if_it_seems_a_name(tmp_path, cues, speakers):
    timed = (f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n" for n, cue in enumerate(cues))
    spoken = [word for word in " ".join(cues).split() if word.rstrip(":") not in (*speakers, "-")]
    assert " ".join(texts(save(tmp_path / "a.srt", "\n".join(timed)))).split() == spoken


def test_the_view_shows_a_speaker_with_what_they_say(tmp_path):
    page = turbohtml.parse(render(by_rule(*read(save(tmp_path / "a.vtt", VTT)))))
    shown = [part.text for part in page.select(".text > *")]
    assert shown[:2] == ["0:00:01 Ana We stayed home because 1 < 2.", "0:00:02 Ben Why?"]


def test_scrolling_captions_give_each_line_once(tmp_path):
    cues = [" \nwe<00:00:01.500><c> left</c>", "we left\n ", "we left\nat<c> noon</c>"]
    text = "".join(f"\n00:0{n}.000 --> 00:0{n + 1}.000\n{cue}\n" for n, cue in enumerate(cues))
    assert texts(save(tmp_path / "a.vtt", f"WEBVTT\n{text}")) == ["we left at noon"]


def test_subtitles_lose_only_their_tags(tmp_path):
    cue = '<font color="red">If a<b and c>2,</font><br/><I>stop</I> at <5 or >9.\n<sighs>'
    path = save(tmp_path / "a.srt", f"1\n00:00:01,000 --> 00:00:02,000\n{cue}\n")
    assert texts(path) == ["If a<b and c>2, stop at <5 or >9."]
    assert read(path)[0].text.endswith("\n\n<sighs>")


def save_cues(path, cues, arrow="-->"):
    times = (f"00:00:0{n},000 {arrow} 00:00:0{n + 1},000" for n in range(9))
    return save(path, "".join(f"{n}\n{next(times)}\n{cue}\n\n" for n, cue in enumerate(cues)))


@pytest.mark.parametrize(
    ("cues", "said"),
    [
        (["take it off", "take it off\nthen oil it"], "take it off then oil it"),
        (["a b", "a b", "a b\nc d", "c d", "c d\ne"], "a b c d e"),
        (["take", "take it", "take it off"], "take it off"),
        (["我们", "我们今天", "我们今天在家"], "我们今天在家"),
        (["No.", "No.", "No."], "No. No. No."),
        (["No.", "No. Never."], "No. No. Never."),
        (["a\nb", "c\nd", "d\ne", "f\ng", "h"], "a b c d d e f g h"),
        (["但", "是<ruby>漢<rt>kan</rt></ruby>字 &notice"], "但是漢字 &notice"),
        (["a\n\nb --> c", "1984"], "a b --> c 1984"),
    ],
)
def test_what_is_said_is_there_once(tmp_path, cues, said):
    assert texts(save_cues(tmp_path / "a.srt", cues)) == [said]


@pytest.mark.parametrize("arrow", ["->", "–>", "→", "-- >", "--&gt;"])
def test_a_changed_arrow_still_gives_the_times(tmp_path, arrow):
    assert texts(save_cues(tmp_path / "a.srt", ["alpha", "beta"], arrow)) == ["alpha beta"]


def test_doubled_line_ends_are_line_ends(tmp_path):
    assert texts(save(tmp_path / "a.vtt", VTT.replace("\n", "\r\r\n"))) == texts(
        save(tmp_path / "b.vtt", VTT)
    )


def test_json_keeps_speakers_and_times(tmp_path):
    write(read(save(tmp_path / "a.vtt", VTT)), tmp_path / "a.json")
    found = [(block.speaker, block.time) for block in read(tmp_path / "a.json")[0].blocks]
    assert found == [("Ana", 1), ("Ben", 2), ("Ben Ode", 3), ("Ben Ode", 9)]


@pytest.mark.parametrize(
    "head",
    [
        "3/2/24, 18:0{} - {}: ",
        "\u200e[02.03.24, 6:0{}:00\u202fPM] {}: ",
        "2024-03-02 18:0{}:00\t{}:\t",
        "[18:0{}] <{}> ",
        "[6:0{} PM, 3/2/2024] {}: ",
        "2024/3/2 下午6:0{} - {}: ",
        "02/03/2024 à 18:0{} - {}: ",
        "Mar 2, 2024 6:0{} PM From {} to Everyone: ",
        "{1} (18:0{0}): ",
        "{1}  6:0{0} PM\n",
        "{1}, [02.03.24 18:0{0}]\n",
        "[3/2, 18:0{}] {}: ",
        "02.03.24, 6:0{} nachm. - {}: ",
        "2024. 3. 2. 오후 6:0{} - {}: ",
        "{1}\n  6:0{0} PM\n",
        "[6:0{} PM] {}\n",
    ],
)
def test_a_message_is_a_block_without_its_name_and_time(tmp_path, head):
    said = ["are you home yet\nor not", "no the bus is late"]
    log = f"{head.format(4, 'Ann Lee')}{said[0]}\n{head.format(5, 'Ben')}{said[1]}\n"
    for document in by_rule(Document(log)), by_rule(*read(save(tmp_path / "a.txt", log))):
        assert [edu.text for edu in document.edus] == said
        assert [(b.speaker, b.time) for b in document.blocks] == [
            ("Ann Lee", 65040),
            ("Ben", 65100),
        ]


@pytest.mark.parametrize(
    "text",
    [
        "10:30 Coffee: in the hall.\n11:00 Talks: many.",
        "3:16 He said: go.\n3:17 So: we went.",
        "John 3:16\nRead it.\n\nRomans 8:28\nRead that too.",
        "Date: 2024-03-02 10:04\n\nWe left.",
        "Start: 10:00 AM\nEnd: 11:30 AM\nWe left.",
    ],
)
def test_prose_that_starts_with_a_time_is_no_log(text):
    assert by_rule(Document(text)).blocks is None


def test_a_recording_counts_minutes_and_a_clause_is_no_name():
    said = ["We left for one reason: it rained.", "Then I told her this: come back."]
    document = by_rule(Document(f"[00:03] {said[0]}\n[45:10] {said[1]}"))
    assert [unit.text for unit in document.edus] == said
    assert [(block.speaker, block.time) for block in document.blocks] == [(None, 3), (None, 2710)]


@pytest.mark.parametrize("name", ["jsmith", "Lee, Cy", "Ann's iPhone", "Eve Ray | Acme"])
def test_the_captions_of_a_meeting_name_anyone(tmp_path, name):
    cues = ["Ann: So what we", f"{name}: sorry?", "Ann: Go on."]
    (document,) = read(save_cues(tmp_path / "a.srt", cues))
    assert [block.speaker for block in document.blocks] == ["Ann", name, "Ann"]


def test_words_of_a_sentence_are_no_name_even_there(tmp_path):
    cues = ["Ann: Go.", "Ben: No.", "Ann: Why?", "Ben: What we need", "is one thing: time."]
    assert texts(save_cues(tmp_path / "a.srt", cues))[-1] == "What we need is one thing: time."


@pytest.mark.parametrize(
    ("log", "found"),
    [
        ("Lee, Ann  0:03\nHi.\nBen (Guest)  0:15\nHo.", [("Lee, Ann", 3), ("Ben (Guest)", 15)]),
        ("[10:00] Welcome\nWe open.\n[10:30] Talk\nOf boats.", [(None, 36000), (None, 37800)]),
        ("Ann Lee 00:03\nHi.\nBen 00:15\nHo.", [("Ann Lee", 3), ("Ben", 15)]),
        (
            "A — Today at 0:01\nhi\nB — Today at 0:02\nho\nA — 0:03\nso",
            [("A", 60), ("B", 120), ("A", 180)],
        ),
        ("Ann Lee  1:05\nHi.\nBen  1:02:10\nHo.", [("Ann Lee", 65), ("Ben", 3730)]),
        (
            "00:00:01 Speaker 1\nHi.\n00:00:05 Ben\nHo.\n00:01:09 Speaker 1\nSo.",
            [("Speaker 1", 1), ("Ben", 5), ("Speaker 1", 69)],
        ),
        ("[00:04] <ann> hi\n[23:30] <ben> ho", [("ann", 240), ("ben", 84600)]),
        ("1:00:01\t From  Ann : hi\n1:00:02\t From  Ann : ho", [("Ann", 3601), ("Ann", 3602)]),
        ("3/2/24, 0:01 - A: go\nBus 21:15\nok\n3/2/24, 0:02 - B: no", [("A", 60), ("B", 120)]),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_each_message_has_its_own_speaker_and_time(log, found, end):
    blocks = by_rule(Document(log.replace("\n", end))).blocks
    assert [(block.speaker, block.time) for block in blocks] == found


def test_the_titles_of_chapters_are_no_speakers():
    assert by_rule(Document("00:00:00 Intro\nWe open.\n00:01:30 Boats\nThey float.")).blocks is None


@pytest.mark.parametrize("times", [("0:00\n", "0:04\n"), ("[00:00.000 --> 00:04.000] ",) * 2])
def test_the_times_of_plain_captions_are_left_out_of_a_summary(times):
    document = by_rule(Document("{}We left the\n{}harbour early.".format(*times)))
    assert str(document.summary(max_words=20)) == "We left the harbour early."


def save_messages(path, messages):
    if path.suffix == ".docx":
        word = docx.Document()
        for message in messages:
            word.add_paragraph(message)
        word.save(path)
    elif path.suffix == ".pdf":
        canvas = Canvas(str(path))
        for number, line in enumerate("\n".join(messages).splitlines()):
            canvas.drawString(72, 700 - 14 * number, line)
        canvas.save()
    elif path.suffix == ".html":
        save(path, "<p>" + "<p>".join(messages).replace("\n", "<br>"))
    else:
        save(path, "\n".join(messages))
    return path


@pytest.mark.parametrize("suffix", ["txt", "md", "html", "docx", "pdf"])
@pytest.mark.parametrize(
    "head", ["3/2/24, 00:00:0{1} - {0}: ", "[00:00:0{1}] {0}: ", "{0} (00:0{1}): ", "{0} 0:0{1}\n"]
)
def test_a_log_has_the_same_messages_in_every_format(tmp_path, suffix, head):
    said = [("Ann", 3, "are you home yet"), ("Ben", 5, LEFT), ("Ann", 9, "ok")]
    messages = [head.format(name, time) + text for name, time, text in said]
    (document,) = read(path := save_messages(tmp_path / f"a.{suffix}", messages))
    found = zip(document.blocks, texts(path), strict=True)
    assert [(block.speaker, block.time, text) for block, text in found] == said
    assert document.text.split() == " ".join(messages).split()


def test_a_log_that_an_article_quotes_gives_it_no_speakers(tmp_path):
    log = "[00:05] Ann: We left.\n[00:09] Ben: Why?"
    for parts in [[log, *[LEFT] * 12], [f"```\n{log}\n```", LEFT]]:
        (document,) = read(save(tmp_path / "a.md", "\n\n".join(parts)))
        assert {block.speaker for block in document.blocks} == {None}


@pytest.mark.parametrize(
    ("cues", "said"),
    [
        (["[Ann] We left.", "[Ben] Why?", "[Ann] So."], ["We left.", "Why?", "So."]),
        (
            ["We left.", "[thunder] It rained", "on [most of] Oslo."],
            ["We left.", "It rained on [most of] Oslo."],
        ),
        (["We left.", "[She] stayed."], ["We left. [She] stayed."]),
    ],
)
def test_a_name_or_sound_in_brackets_before_a_sentence_is_not_parsed(tmp_path, cues, said):
    timed = (f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n" for n, cue in enumerate(cues))
    assert texts(save(tmp_path / "a.srt", "\n".join(timed))) == said
