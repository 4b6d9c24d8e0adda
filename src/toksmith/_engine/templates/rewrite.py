"""Rewrites a template's syntax tree, so that the sandbox sees all that it makes and does.

The sandbox's hooks are filters with a space in their names, which Jinja calls directly.
"""

# ruff: noqa: N802, N815 - Jinja finds a visitor's methods by the names of its nodes

from typing import Any, ClassVar

from jinja2 import nodes
from jinja2.ext import Extension
from jinja2.parser import Parser
from jinja2.visitor import NodeTransformer

# What these write goes to a buffer, so its place in the chat is not known at the time.
_BUFFERED = (nodes.Macro, nodes.CallBlock, nodes.FilterBlock, nodes.AssignBlock)


def _hook(name: str, first: nodes.Expr, *others: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(first, f"hook {name}", list(others), [], None, None, lineno=first.lineno)


def _note(name: str, value: nodes.Expr, lineno: int) -> nodes.Node:
    return nodes.ExprStmt(_hook(name, value)).set_lineno(lineno, override=True)


class Generation(Extension):
    """Adds the tag `{% generation %}`, with which a template marks the assistant's text itself."""

    tags: ClassVar[set[str]] = {"generation"}  # type: ignore[misc]

    def parse(self, parser: Parser) -> nodes.Node:
        lineno = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        start, end = (_note("generation", nodes.Const(None), lineno) for _ in range(2))
        return nodes.Scope([start, *body, end], lineno=lineno)


class Rewriter(NodeTransformer):
    def __init__(self) -> None:
        self.strings: dict[str, str] = {}
        """The template's strings, with the attribute of the environment that is to hold each."""
        self.hides_generation = False
        """Whether a `{% generation %}` is in a buffer."""
        self.read: set[str] = set()
        self.assigned: set[str] = set()
        """The names that it reads, and those that it sets itself."""
        self._loops = 0
        self._buffers = 0

    def visit(self, node: nodes.Node, *args: object, **kwargs: object) -> Any:
        is_buffer = isinstance(node, _BUFFERED) or (isinstance(node, nodes.For) and node.recursive)
        if isinstance(node, nodes.Call | nodes.Filter | nodes.Test) and node.dyn_args:
            node.dyn_args = nodes.Filter(node.dyn_args, "list", [], [], None, None)  # to weigh them
        self._buffers += is_buffer
        result = super().visit(node)
        self._buffers -= is_buffer
        return result

    def _string(self, text: str, lineno: int) -> nodes.Expr:
        name = self.strings.setdefault(text, f"string_{len(self.strings)}")
        return nodes.EnvironmentAttribute(name, lineno=lineno)

    def visit_Const(self, node: nodes.Const) -> nodes.Expr:
        return self._string(node.value, node.lineno) if isinstance(node.value, str) else node

    def visit_Name(self, node: nodes.Name) -> nodes.Expr:
        (self.read if node.ctx == "load" else self.assigned).add(node.name)
        return node

    def visit_TemplateData(self, node: nodes.TemplateData) -> nodes.Expr:
        return self._string(node.data, node.lineno)

    def visit_Add(self, node: nodes.Expr) -> nodes.Expr:
        """Make a whole sum one call, so that neighbours meet whatever stands before them."""
        terms = []
        while isinstance(node, nodes.Add):
            terms.append(node.right)
            node = node.left
        return _hook("add", *map(self.visit, [node, *reversed(terms)]))

    def visit_Concat(self, node: nodes.Concat) -> nodes.Expr:
        return _hook("concat", *map(self.visit, node.nodes))

    def visit_List(self, node: nodes.Expr) -> nodes.Expr:
        self.generic_visit(node)
        return _hook("made", node) if getattr(node, "ctx", "load") == "load" else node

    visit_Dict = visit_Tuple = visit_List

    def visit_Getitem(self, node: nodes.Getitem) -> nodes.Expr:
        self.generic_visit(node)
        return _hook("made", node) if isinstance(node.arg, nodes.Slice) else node

    def visit_Operand(self, node: nodes.Operand) -> nodes.Operand:
        """Count a comparison as a step, unless it tests for equality with a constant."""
        is_quick = isinstance(node.expr, nodes.Const) and node.op in ("eq", "ne")
        self.generic_visit(node)
        node.expr = node.expr if is_quick else _hook("step", node.expr)
        return node

    def visit_Test(self, node: nodes.Test) -> nodes.Expr:
        self.generic_visit(node)
        return _hook("step", node) if node.args else node

    def visit_Filter(self, node: nodes.Filter) -> nodes.Node:
        self.hides_generation |= node.name == "hook generation" and self._buffers > 0
        return self.generic_visit(node)

    def visit_For(self, node: nodes.For) -> list[nodes.Node]:
        """Count each round as a step. In an outermost loop, also note where each item begins."""
        self._loops += 1
        self.generic_visit(node)
        self._loops -= 1
        if isinstance(node.test, nodes.Expr):
            node.test = _hook("step", node.test)
        if self._loops or self._buffers or not isinstance(node.target, nodes.Name):
            node.body.insert(0, _note("step", nodes.Const(None), node.lineno))
            return [node]
        node.body.insert(0, _note("turn", nodes.Name(node.target.name, "load"), node.lineno))
        return [node, _note("turn", nodes.Const(None), node.lineno)]
