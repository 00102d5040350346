"""The fenced blocks of the manual.

A comment on the line before a block can mark it: `<!-- example: full -->` if it is slow, and
`<!-- example: not run, REASON -->`. One with no mark is run.
"""

import re
import textwrap
from dataclasses import dataclass

from support.harness import ROOT

FENCED = re.compile(r"^(?: *<!-- example: ([^\n]*) -->\n)? *```(\w*)\n(.*?)^ *```$", re.M | re.S)


@dataclass
class Example:
    page: str
    number: int
    mark: str
    language: str
    text: str

    def __str__(self):
        return f"{self.page}-{self.number}"

    @property
    def is_run(self):
        return not self.mark.startswith("not run")


def pages():
    return [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples_in(page):
    return [Example(page.stem, number, mark, language, textwrap.dedent(text))
            for number, (mark, language, text) in enumerate(FENCED.findall(page.read_text()), 1)]


EXAMPLES = [example for page in pages() for example in examples_in(page)]
