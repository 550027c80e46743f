"""Reading a page of HTML."""

from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.classes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.classes += dict(attributes).get("class", "").split()

    def handle_data(self, data):
        self.text += data
