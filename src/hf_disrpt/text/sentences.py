"""What punctuation alone says about sentences, before any model has read the text."""

import regex

SENTENCE_END = regex.compile(r"(?r)\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"'*_ ]*$")
UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\u3000-\u303f\u30fc\uff00-\uffef]"
)
_LINE_END = regex.compile(r"(?r)[\p{Sentence_Terminal}:：…][\p{Pe}\p{Pf}\"'*_]*\s*$")
# A run of letters between spaces or punctuation. Where a script has no spaces, a word is about
# two ideographs or five letters.
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}]{2}|[\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}]{5}"
    rf"|(?<![^\s\p{{Ps}}\p{{Pi}}\"'*¿¡])(?:(?!{UNSPACED.pattern})[\p{{L}}\p{{M}}'’-])++"
    r"(?![\w/\\=(]|\.\w)"
)
_CODE = regex.compile(r"[={}<>\\|_]|\w\(|\s--?\w|;\h*(?![^\r\n])")
_COMMENT = regex.compile(r"(?<![^\r\n])\h*(?:#|//|/\*|\$ )")
# Ends that nothing else looks like. Most Latin marks are for the model to judge.
_CERTAIN_END = regex.compile(
    r"""
    # A quotation whose speech tag came before it.
      [：:]\s?[“「『][^“”「」『』]{1,500}(?<=[。？！]\s?)[”」』](?!\s?[\p{Hiragana}的])
    | [,:]\s["“][^"“”]{1,500}(?<=\p{Ll}{3}\.)["”](?=\s+["“]?\p{Lu})
    # Titles, asides, "etc." and "..."
    | (?: [《「][^《》「」]{0,100}[》」] | [(（][^()（）]{0,200}[)）] | ។\s?ល\s?។ | [。۔।]{2,} )
      (*SKIP)(*FAIL)
    | (?<=[\p{L}\p{M}\p{N}\p{Pe}\p{Pf}%]\s?)
      (?: (?![\p{Common}\p{Arabic}\p{Syriac}၊꧈᭞])\p{Sentence_Terminal}  # the last three are commas
        | ᠃ | ፡፡ | [。｡](?![のがをに]|(?<=\d.)\d)
        | (?<!\p{Latin})[？！](?!\p{Hiragana}) | ؟(?=\s)
        | (?<=\w{4}\s?)[।۔](?=\s)  # which also follow initials
        # As people type them whose keyboards lack these marks:
        | (?<=\p{Ethiopic}\s?) :: | (?<=\p{Armenian}[»)]?) :(?=\s+\W{0,2}\p{Lu})
        | (?<=\p{Greek}{2}) [;\u037e](?=\s+\W{0,2}\p{Lu})
      )
    """,
    regex.VERBOSE,
)
_BEFORE_START = regex.compile(r"\s*+(?!\[\d)(?=[\p{L}\p{N}\p{Ps}\p{Pi}]|(?<=\s)[\"'—–-]\s?\w)")
_QUOTED_CODE = regex.compile(r"`[^`]*`")


def has_ended(line: str) -> bool:
    """Whether a sentence may end with this line."""
    return _LINE_END.match(line) is not None


def certain_starts(text: str) -> list[int]:
    """Where a sentence starts whatever a model says, as after a script's own full stop."""
    gaps = (_BEFORE_START.match(text, end.end()) for end in _CERTAIN_END.finditer(text))
    return [gap.end() for gap in gaps if gap]


def holds_sentence(text: str) -> bool:
    """Whether a cell, say, is more than a label or a value. It may lack its full stop."""
    words = sum(1 for _ in zip(range(5), _WORD.finditer(text), strict=False))
    return words >= (2 if SENTENCE_END.match(text.rstrip()) else 5)


def reads_as_prose(text: str) -> bool:
    """Whether what is set as code is sentences after all, as in a letter or an indented note."""
    signs = len(_CODE.findall(text := _QUOTED_CODE.sub("", text)))
    is_worded = holds_sentence(text) and len(_WORD.findall(text)) >= 5 * signs
    return is_worded and has_ended(text) and not _COMMENT.search(text)


def space_between(before: str, after: str) -> str:
    """What a line break within a sentence stands for."""
    return "" if UNSPACED.match(before[-1:]) and UNSPACED.match(after) else " "
