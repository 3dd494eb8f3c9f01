"""Makes the tree for a call, once the cursor has passed its arguments."""

from optiviz.formula.cursor import Cursor
from optiviz.formula.functions import FUNCTIONS
from optiviz.formula.tokens import Token
from optiviz.formula.tree import ONE, ZERO, Node, apply, chained, constant, names_in
from optiviz.text import counted

_BASE_COMES_SECOND = ("math", "sp", "sym", "sympy")  # in log(x, 2); other languages put it first


def call_tree(cursor: Cursor, function: Token, args: list[Node]) -> Node:
    match function.text, args:
        case (("min" | "max"), [_, _, *_]):
            return _extreme(cursor, function, args)
        case "log", [argument, base]:
            _check_base_comes_second(cursor, function)
            return _logarithm(argument, base)
        case "where", [test, if_true, if_false]:
            return choice_tree(test, if_true, if_false)
        case name, _ if name in FUNCTIONS:
            check_count(cursor, function, args, len(FUNCTIONS[name].slopes))
            return apply(name, *args)
        case _:  # log3, from log_3
            check_count(cursor, function, args, 1)
            base = constant(float(function.text.removeprefix("log")))
            return _logarithm(args[0], base)


def choice_tree(test: Node, if_true: Node, if_false: Node) -> Node:
    """A comparison is tested as it is, not as the 1 or 0 that it gives."""
    if test.op == "where":
        comparison, *outcomes = test.args
        if outcomes == [ONE, ZERO]:
            test = comparison
    return apply("where", test, if_true, if_false)


def check_count(cursor: Cursor, function: Token, args: list[Node], wanted: int) -> None:
    if len(args) != wanted:
        hint = cursor.advice_on_commas(function, cursor.last) if len(args) > wanted else ""
        raise cursor.error(f"{function.text} takes {counted(wanted, 'argument')}, not {len(args)}{hint}", function)


def _extreme(cursor: Cursor, function: Token, args: list[Node]) -> Node:
    """The min or max of two or more values."""
    ends_in_a_number = cursor.before_last.kind == "number" and not names_in(args[-1])
    if function.library == "torch" and ends_in_a_number:
        raise cursor.error(f"in torch that number is a dimension; write {function.text}(a, b)", function)
    if cursor.advice_on_commas(function, cursor.last):
        check_count(cursor, function, args, 2)  # the 0,5 of max(x, 0,5) may be one number
    return chained(function.text, args)


def _check_base_comes_second(cursor: Cursor, log: Token) -> None:
    if log.library not in _BASE_COMES_SECOND:
        advice = cursor.advice_on_commas(log, cursor.last)
        raise cursor.error(f"log takes 1 argument{advice}; for a base, write log(x)/log(base)", log)


def _logarithm(argument: Node, base: Node) -> Node:
    return apply("/", apply("log", argument), apply("log", base))
