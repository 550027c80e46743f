"""Characters that Word stores by their place in an old font."""

# In the order of Adobe's encoding, from the space to 126 and from 161 on.
_SYMBOL = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    "�αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±"
    "″≥×∝∂•÷≠≡≈…��↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇���∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈���∑"
)
_FONTS = {
    "Symbol": dict(zip([*range(32, 127), *range(161, 230)], _SYMBOL, strict=True)),
    "Wingdings": dict(zip(map(ord, "àßèçJLüû¨oþý"), "→←→←☺☹✓✗☐☐☑☒", strict=True)),
    "Wingdings 2": dict(zip(map(ord, "POR£"), "✓✗☑☐", strict=True)),
}


def symbol(font: str, code: int) -> str:
    """One that is not known stays in the private range, so that it is taken for no letter."""
    if font in _FONTS or code >> 8 == 0xF0:
        return _FONTS.get(font, {}).get(code & 0xFF, chr(0xF000 | code & 0xFF))
    return chr(code)
