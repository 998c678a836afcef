"""Make docs/api.md from the docstrings: python -m tests.api_reference"""

import dataclasses
import functools
import importlib
import inspect

from tests.outside import ROOT

PAGE = ROOT / "docs" / "api.md"
_PACKAGES = ("", ".database", ".tools", ".agents", ".strategies", ".syntax", ".syntax.nodes")
_HEAD = """# API reference

Made from the docstrings by `python -m tests.api_reference`. Each name stands under the first package that exports it.
[The guide](guide.md) is the place to start.
"""


def _summary(thing):
    """The first paragraph of its own docstring. A dataclass or a named tuple without one is given its signature."""
    text = inspect.cleandoc(thing.__doc__ or "").partition("\n\n")[0]
    return "" if text.startswith(f"{getattr(thing, '__name__', '')}(") else " ".join(text.split())


def _arguments(function):
    """Only the names: annotations and defaults print differently in each release of Python."""
    parameters = inspect.signature(function).parameters.values()
    bare = (each.replace(annotation=each.empty, default=each.empty) for each in parameters)
    return ", ".join(str(each) for each in bare if each.name not in ("self", "cls") and each.name[0] != "_")


def _members(cls):
    owners = [owner for owner in cls.__mro__ if owner.__module__.startswith("cypherguard")]
    for name, member in {name: member for owner in reversed(owners) for name, member in vars(owner).items()}.items():
        is_attribute = isinstance(member, property | functools.cached_property)
        if name[0] != "_" and (is_attribute or inspect.isroutine(member)):
            function = getattr(member, "__func__", member)
            if summary := _summary(function):
                yield f"- `{name}{'' if is_attribute else f'({_arguments(function)})'}`: {summary}"


def _entry(name, thing):
    if not inspect.isclass(thing):
        return [f"### `{name}({_arguments(thing)})`", _summary(thing)]
    takes = dataclasses.is_dataclass(thing) or inspect.isfunction(thing.__init__) or hasattr(thing, "_fields")
    title = f"{name}({_arguments(thing)})" if takes and not issubclass(thing, Exception) else name
    return [f"### `{title}`", _summary(thing), "\n".join(_members(thing))]


def _node(name, cls):
    fields = ", ".join(f"`{key}`" for key in cls._hints)
    base = next(each.__name__ for each in cls.__mro__[1:] if each.__name__ != name).lstrip("_").replace("Slotted", "")
    return f"| `{name}` | {base} | {fields} | {_summary(cls).replace('|', chr(92) + '|')} |"


def rendered():
    parts, seen = [_HEAD.strip()], set()
    for package in (importlib.import_module(f"cypherguard{suffix}") for suffix in _PACKAGES):
        things = {name: getattr(package, name) for name in sorted(package.__all__)}
        new = {name: thing for name, thing in things.items() if id(thing) not in seen}
        new = {name: thing for name, thing in new.items() if type(thing).__module__ != "types"}
        new = {name: thing for name, thing in new.items() if inspect.isclass(thing) or inspect.isfunction(thing)}
        seen.update(map(id, new.values()))
        parts.append(f"## `{package.__name__}`")
        if package.__name__.endswith("nodes"):
            head = "| node | is a | fields | what it stands for |\n|---|---|---|---|"
            parts.append("\n".join([head, *(_node(*each) for each in new.items())]))
        else:
            parts += [part for each in new.items() for part in _entry(*each) if part]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(rendered(), encoding="utf-8")
