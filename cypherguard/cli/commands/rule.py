"""`cypherguard rule`"""

from __future__ import annotations

import argparse

from cypherguard.lint.manual import Page, as_markdown, find_page, pages, text_of
from cypherguard.lint.settings import Resolver


def configure(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("code", nargs="?", metavar="CODE", help="a code or a rule (default: list them all)")
    choice.add_argument("--markdown", action="store_true", help="print the whole manual as Markdown")
    parser.add_argument("--config", metavar="FILE", help="the config with rules of your own, in place of the nearest")


def run(args: argparse.Namespace) -> int:
    if args.markdown:
        print(as_markdown(), end="")
        return 0
    own = Resolver(args.config).rules_for_any_path()
    if args.code is None:
        print("\n\n".join(f"{page.name}\n{_codes(page)}" for page in pages(own)))
    else:
        page = find_page(args.code, own)
        if args.code == page.name:
            print(f"{page.name}\n\n{text_of(page)}\n\n{_codes(page)}")
        else:
            print(f"{args.code}: {page.codes[args.code]}\n\nIt belongs to the rule `{page.name}`:\n\n{text_of(page)}")
    return 0


def _codes(page: Page) -> str:
    longest = max(map(len, page.codes), default=0)
    return "\n".join(f"  {code:{longest}}  {meaning}" for code, meaning in page.codes.items())
