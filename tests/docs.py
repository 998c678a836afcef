"""Run the Python examples of a manual page."""

from markdown_it import MarkdownIt

from tests.outside import ROOT


def fences(page, language):
    """The code blocks of one language, each with the number of lines before it."""
    tokens = MarkdownIt().parse((ROOT / page).read_text(encoding="utf-8"))
    return [(token.map[0] + 1, token.content) for token in tokens if token.type == "fence" and token.info == language]


def run_page(page, **names):
    """Run a page's examples in order in one namespace, which starts with `names`, and return it."""
    namespace = {"__name__": "example", **names}
    for line, code in fences(page, "python"):
        exec(compile("\n" * line + code, str(ROOT / page), "exec"), namespace)
    return namespace
