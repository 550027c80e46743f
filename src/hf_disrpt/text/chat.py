"""The names and times that open the messages of a chat log or a transcript."""

import regex

NAME = r"[\[@]?\p{L}[\w.'’-]{0,20}(?: [\p{Lu}\d][\w.'’-]{0,20}){0,2}\]?"
_DATE = r"(?P<date>\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\.?(?:,?\h|T)|(?:Today|Yesterday) at )?"
_TIME = (
    rf"(?P<bracket>[\[(])?{_DATE}(?P<clock>\d\d?)(?:(?(date)[:.]|:)(?P<clock>\d\d)){{1,2}}"
    r"(?:[.,]\d{1,6})?Z?(?:\h?(?P<half>[AaPp])\.?\h?[Mm]\b\.?)?(?(bracket)[\])])"
)
# A name after a time can be any that a telephone's contacts hold.
_CONTACT = r"<[ @+]?(?P<speaker>[^<>\r\n]{1,40})>|(?P<speaker>[^:：\r\n]{1,50})(?::(?!\S)|：)"
SPEAKER = regex.compile(rf"(?:{_TIME}\s*)?(?:<[^<>\s]{{1,30}}>\s|{NAME}\s?(?:{_TIME})?(?::\s|：))")
_HEAD = regex.compile(
    rf"(?<![^\r\n])[\u200e\u200f]?(?:{_TIME}(?:\h[-–])?\h{{1,9}}(?:{_CONTACT})?"
    rf"|(?P<speaker>{NAME}),?\h{{1,9}}(?:[-–—]\h)?{_TIME}(?:(?(bracket):|(?!))|\h*(?=[\r\n])))"
)


def message_heads(text: str) -> list[regex.Match]:
    """The name and time of each message, if the text is a log. `speaker` may be None."""
    heads = [h for h in _HEAD.finditer(text) if h["speaker"] or h["date"] or h["bracket"]]
    named = [head for head in heads if head["speaker"]]
    # One line of prose can happen to start so, as "10:30 Coffee: in the hall" does.
    is_log = len(named) > 1 or any(head["date"] and not head.start() for head in named)
    return heads if is_log else []


def seconds_of(head: regex.Match) -> float:
    """Since midnight, or since the start of a recording."""
    numbers = [int(number) for number in head.captures("clock")]
    hours, minutes, seconds = [*numbers, 0][:3]
    if head["half"]:
        hours = hours % 12 + 12 * (head["half"] in "Pp")
    return float(3600 * hours + 60 * minutes + seconds)
