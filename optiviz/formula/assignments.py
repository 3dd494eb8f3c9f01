"""Makes one tree of a definition, by putting each assigned value in where it is used."""

from optiviz.formula.definition import Assignment, Definition
from optiviz.formula.named_arguments import without_named_arguments
from optiviz.formula.parser import parse_tokens
from optiviz.formula.spelling import same_name
from optiviz.formula.tokens import FormulaText, Token
from optiviz.formula.tree import Node, names_in, substitute
from optiviz.formula.variables import Variables


def result_tree(source: FormulaText, definition: Definition, variables: Variables) -> Node:
    scope = _Scope(source, variables)
    for assignment in definition.assignments:
        scope.assign(assignment)
    tree = scope.read(definition.result)
    if definition.result_name:
        scope.check_is_no_variable(definition.result_name)
    scope.check_all_are_used()
    return tree


class _Scope:
    """The names that have been given values so far."""

    def __init__(self, source: FormulaText, variables: Variables) -> None:
        self.source = source
        self.variables = variables
        self.assigned: dict[str, Node] = {}
        self.unused: dict[str, Token] = {}

    def read(self, tokens: list[Token]) -> Node:
        tokens = without_named_arguments(self.source, tokens)
        tree = parse_tokens(self.source, self.variables.look_up(tokens, self.assigned))
        for name in names_in(tree):
            self.unused.pop(name, None)
        return substitute(tree, self.assigned)

    def assign(self, assignment: Assignment) -> None:
        trees = [self.read(value) for value in assignment.values]
        must_be_used = len(trees) == 1 and not assignment.is_default
        for target, tree in zip(assignment.targets, trees):
            if not self.variables.parameters:
                self.check_is_no_variable(target)
            name = same_name(target.text, self.assigned) or target.text
            self.assigned[name] = tree
            if must_be_used:
                self.unused[name] = target

    def check_is_no_variable(self, target: Token) -> None:
        if self.variables.is_found(target.text) and not same_name(target.text, self.assigned):
            raise self.source.error(f"{target.text} is on both sides; give a function, not an equation", target)

    def check_all_are_used(self) -> None:
        if self.unused:
            target = next(iter(self.unused.values()))
            cause = f"'{target.text}' is given a value that is never used; remove it, or use it"
            raise self.source.error(cause, target)
