"""Completes a script: copies in each definition that it uses, and each that those use, and writes the imports.

A definition is a function, a class or an assignment at the top of one of optiviz's modules. It is copied as written,
but for the annotations of functions. All of them share the script's one namespace.
"""

import ast
import builtins
import importlib
import inspect
import symtable
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from types import ModuleType
from typing import NamedTuple

_PACKAGE = "optiviz"
_ALWAYS_DEFINED = {*dir(builtins), "__file__"}


class _Definition(NamedTuple):
    module: str
    source: str
    is_assignment: bool


class _Import(NamedTuple):
    module: str
    member: str  # empty for the module itself
    alias: str

    @property
    def package(self) -> str:
        package, _, _ = self.module.partition(".")
        return package


def _names_used(table: symtable.SymbolTable) -> Iterator[str]:
    """The global names that this scope, and those inside it, read."""
    for symbol in table.get_symbols():
        if symbol.is_referenced() and symbol.is_global() and not symbol.is_local():
            yield symbol.get_name()
    for child in table.get_children():
        yield from _names_used(child)


def _scope_of(source: str) -> symtable.SymbolTable:
    return symtable.symtable(source, "script", "exec")


def _names_defined(source: str) -> set[str]:
    return {symbol.get_name() for symbol in _scope_of(source).get_symbols() if symbol.is_assigned()}


def _plain_header(function: ast.FunctionDef) -> str:
    for argument in ast.walk(function.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    indent = " " * function.col_offset
    return f"{indent}def {function.name}({ast.unparse(function.args)}):"


def _source_of(statement: ast.stmt, lines: Sequence[str]) -> str:
    """With its decorators, and the comment above it. Annotations would bring in classes that are never used."""
    decorators = getattr(statement, "decorator_list", [])
    first = min(node.lineno for node in (statement, *decorators))
    while lines[first - 2].startswith("#"):
        first -= 1
    kept = dict(enumerate(lines[first - 1 : statement.end_lineno], first))
    for node in ast.walk(statement):
        if isinstance(node, ast.FunctionDef) and node.returns and node.returns.end_lineno:
            for number in range(node.lineno + 1, node.returns.end_lineno + 1):
                del kept[number]
            kept[node.lineno] = _plain_header(node)
    return "\n".join(kept.values())


@cache
def _contents(module: str) -> dict[str, _Definition | _Import]:
    text = inspect.getsource(importlib.import_module(module))
    lines = text.split("\n")
    found: dict[str, _Definition | _Import] = {}
    for statement in ast.parse(text).body:
        if isinstance(statement, ast.Import):
            for each in statement.names:
                imported = _Import(each.name, "", each.asname or "")
                found[imported.alias or imported.package] = imported
        elif isinstance(statement, ast.ImportFrom):
            for each in statement.names:
                found[each.asname or each.name] = _Import(statement.module or "", each.name, each.asname or "")
        else:
            is_assignment = not isinstance(statement, ast.FunctionDef | ast.ClassDef)
            definition = _Definition(module, _source_of(statement, lines), is_assignment)
            found |= dict.fromkeys(_names_defined(definition.source), definition)
    return found


def _origin(name: str, modules: Iterable[str]) -> _Definition | _Import | None:
    """What the name means in the first module that has it: a definition, or an import from outside optiviz."""
    found = next((_contents(module)[name] for module in modules if name in _contents(module)), None)
    if isinstance(found, _Import) and found.package == _PACKAGE:
        return _origin(name, [found.module])
    return found


class _Needs:
    """What a script lacks. Each definition comes after those that it uses."""

    def __init__(self, stand_ins: set[str], own_names: set[str]) -> None:
        self.definitions: list[_Definition] = []
        self.imports: list[_Import] = []
        self._stand_ins = stand_ins
        self._own_names = own_names
        self._meanings: dict[str, _Definition | _Import] = {}

    def add(self, names: Iterable[str], modules: Sequence[str]) -> None:
        for name in names:
            if name in self._stand_ins:
                continue
            origin = _origin(name, modules)
            if origin is not None:
                self._add_one(name, origin)
            elif name not in _ALWAYS_DEFINED:
                raise LookupError(f"a script needs '{name}', which is not defined in {', '.join(modules)}")

    def _add_one(self, name: str, origin: _Definition | _Import) -> None:
        is_new = origin not in self._meanings.values()
        if name in self._own_names or self._meanings.setdefault(name, origin) != origin:
            raise LookupError(f"'{name}' would have two meanings in one script")
        if not is_new:
            return
        if isinstance(origin, _Import):
            self.imports.append(origin)
        else:
            self.add(_names_used(_scope_of(origin.source)), [origin.module])
            self.definitions.append(origin)


def _import_lines(imports: Sequence[_Import]) -> str:
    modules = []
    members = defaultdict(list)
    for module, member, alias in sorted(imports):
        renaming = f" as {alias}" if alias else ""
        if member:
            members[module].append(member + renaming)
        else:
            modules.append(f"import {module}{renaming}")
    return "\n".join([*modules, *(f"from {module} import {', '.join(names)}" for module, names in members.items())])


def _import_section(imports: Sequence[_Import]) -> str:
    standard = [each for each in imports if each.package in sys.stdlib_module_names]
    installed = [each for each in imports if each not in standard]
    return "\n\n".join(_import_lines(group) for group in (standard, installed) if group)


def _joined(definitions: Sequence[_Definition]) -> str:
    pieces = [definition.source for definition in definitions[:1]]
    for previous, definition in pairwise(definitions):
        gap = "\n" if previous.is_assignment and definition.is_assignment else "\n\n\n"
        pieces += [gap, definition.source]
    return "".join(pieces)


def linked(head: str, tail: str, modules: Sequence[ModuleType]) -> str:
    """Imports, `head`, the copied definitions and `tail`. Names that those two lack are looked up in `modules`.

    What `head` defines stands in for any definition of the same name.
    """
    own_names = _names_defined(tail)
    needs = _Needs(_names_defined(head), own_names)
    used = _names_used(_scope_of(f"{head}\n{tail}"))
    needs.add([name for name in used if name not in own_names], [module.__name__ for module in modules])
    sections = [head, _joined(needs.definitions), tail]
    gap = "\n\n" if head else "\n\n\n"
    return _import_section(needs.imports) + gap + "\n\n\n".join(filter(None, sections)) + "\n"
