"""A page that parses the text typed into it.

pip install gradio && python examples/demo/app.py [MODEL]
"""

import html
import os
import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import gradio as gr

import hf_disrpt

MAX_CHARACTERS = 20_000  # so that one visitor cannot hold up the others
MARKDOWN = re.compile(r"^(?:#+ |```|\|.*\|)|\]\(|\*\*", re.MULTILINE)
EXAMPLES = [
    "We stayed home because it rained. Although it was cold, nobody minded.",
    "Obwohl der Zug Verspätung hatte, kamen wir pünktlich an, weil der Anschluss wartete.",
    "因为下雨，所以比赛取消了。如果明天天晴，我们再来。",
]


def build(model: str | None = None) -> gr.Blocks:
    parse = hf_disrpt.load(model)

    def show(text: str) -> tuple[str, str]:
        if not text.strip():
            return "<p>Type or paste a text first.</p>", ""
        if len(text) > MAX_CHARACTERS:
            limit = f"This demo takes {MAX_CHARACTERS:,} characters"
            return f"<p>{limit}, and your text has {len(text):,}. Shorten it.</p>", ""
        with tempfile.TemporaryDirectory() as folder:  # so that pasted Markdown is read as such
            (file := Path(folder, "text.md")).write_text(text, "utf-8", newline="")
            (document,) = hf_disrpt.read(file)
        document = parse(replace(document, id=None) if MARKDOWN.search(text) else text)
        # The view's script runs only in a page of its own.
        page = html.escape(hf_disrpt.render(document))
        frame = (
            f'<iframe sandbox="allow-scripts" width="100%" height="700" srcdoc="{page}"></iframe>'
        )
        return frame, hf_disrpt.render(document, format="json")

    with gr.Blocks(title="hf-disrpt", analytics_enabled=False) as demo:
        gr.Markdown("# hf-disrpt\nDiscourse units, connectives and relations, in many languages.")
        text = gr.Textbox(label="Text", lines=5)
        button = gr.Button("Parse", variant="primary")
        gr.Examples(EXAMPLES, text)
        view = gr.HTML(elem_id="view")
        with gr.Accordion("JSON", open=False):
            record = gr.Code(language="json", wrap_lines=True, show_label=False)
        # By default, a click is lost while the last result is still arriving.
        button.click(show, text, [view, record], api_name="parse", trigger_mode="always_last")
    return demo


if __name__ == "__main__":
    # A Space sets this variable. Anywhere else, only this machine can reach the page.
    build(*sys.argv[1:2]).launch(server_name=os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1"))
