"""Rewrites a program where Monty would, with no error, give another result than Python does."""

import ast
import builtins
from collections.abc import Iterator

from turnstile.programs.mends import MENDS

PATTERN_FUNCTIONS = ("compile", "search", "match", "fullmatch", "findall", "finditer", "split", "sub")
READ_TO_THE_END = ("sum", "min", "max", "sorted", "list", "set", "dict", "tuple")
"""For these a list does as well as a generator. It is quicker, and leaves more room for recursion."""


class MendedProgram:
    """A program as the interpreter gets it, and the way back to the lines that Claude wrote."""

    def __init__(self, code: str) -> None:
        self._tree = ast.fix_missing_locations(_Mender().visit(ast.parse(code)))
        self.source = ast.unparse(self._tree)

    def prelude(self) -> str:
        """Source to run before it."""
        imports = "".join(f"import {name}\n" for name in MENDS if name in self.source)
        # At top level, `[id for id in ids]` gives the built-in function, unless there is a global of that name.
        shadows = (f"try:\n    {name} = {name}\nexcept NameError:\n    pass\n" for name in self._shadowed_builtins())
        return "from mended_builtins import enumerate, reversed, zip\n" + imports + "".join(shadows)

    def written_line(self, line: int, column: int) -> int:
        """The line of Claude's code for a place in `source`, or 0."""
        before = [
            (node.col_offset, written.lineno)
            for node, written in zip(_placed(ast.parse(self.source)), _placed(self._tree), strict=False)
            if node.lineno == line and node.col_offset < column
        ]
        return max(before, default=(0, 0))[1]

    def _shadowed_builtins(self) -> list[str]:
        loops = (node for node in ast.walk(self._tree) if isinstance(node, ast.comprehension))
        names = {name.id for loop in loops for name in ast.walk(loop.target) if isinstance(name, ast.Name)}
        return sorted(name for name in names if hasattr(builtins, name))


class _Mender(ast.NodeTransformer):
    def __init__(self) -> None:
        self._names_of_re: set[str] = set()

    def visit_Import(self, node: ast.Import) -> ast.AST:
        self._names_of_re |= {name.asname or name.name for name in node.names if name.name == "re"}
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.AST]:
        mended = [name for name in node.names if node.module == "re" and name.name in PATTERN_FUNCTIONS]
        return [node, *(ast.parse(f"{name.asname or name.name} = mended_re.{name.name}").body[0] for name in mended)]

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        match node.value:
            case ast.Name(id=name) if name in self._names_of_re and node.attr in PATTERN_FUNCTIONS:
                return _expression(f"mended_re.{node.attr}", at=node)
            case ast.Name(id="str") if node.attr in vars(str) and node.attr != "maketrans":  # As in key=str.lower.
                return _expression(f"lambda text, *more: text.{node.attr}(*more)", at=node)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(func=ast.Name(id=name), args=[ast.GeneratorExp() as items, *_]) if name in READ_TO_THE_END:
                node.args[0] = ast.copy_location(ast.ListComp(items.elt, items.generators), items)
        self.generic_visit(node)
        if isinstance(node.func, ast.Attribute) and node.func.attr == "strptime":
            return _call("mended_builtins.with_full_year", node, at=node)
        return node

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        """`(f(x) for x in xs)` becomes `lazily(lambda _item: [f(x) for x in [_item]], xs)`."""
        self.generic_visit(node)
        first = node.generators[0]
        items, first.iter = first.iter, _expression("[_item]", at=first.iter)
        if any(isinstance(part, ast.Await) for part in ast.walk(node)):  # A lambda cannot await.
            first.iter = items
            return node
        parameters = ast.arguments(posonlyargs=[], args=[ast.arg("_item")], kwonlyargs=[], kw_defaults=[], defaults=[])
        return _call(
            "mended_builtins.lazily", ast.Lambda(parameters, ast.ListComp(node.elt, node.generators)), items, at=node
        )


def _expression(source: str, *, at: ast.AST) -> ast.expr:
    expression = ast.parse(source, mode="eval").body
    for node in _placed(expression):
        ast.copy_location(node, at)
    return expression


def _call(function: str, *arguments: ast.expr, at: ast.AST) -> ast.expr:
    return ast.copy_location(ast.Call(_expression(function, at=at), list(arguments), []), at)


def _placed(tree: ast.AST) -> Iterator[ast.stmt | ast.expr]:
    return (node for node in ast.walk(tree) if isinstance(node, ast.stmt | ast.expr))
