"""Mutation testing of exercise checks: each mutant of a solution should be rejected."""

import ast
import copy
import signal
import time
import warnings
from contextlib import suppress

OPERATOR_SWAPS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
SIMILAR_NAMES = ["mean median", "mean sum", "min max", "idxmin idxmax", "argmin argmax", "any all"]
SIMILAR_NAMES += ["sum max", "mean min", "minimum maximum", "length len"]
NAME_SWAPS = [names for pair in SIMILAR_NAMES for names in (pair.split(), pair.split()[::-1])]


def copy_with(node, **fields):
    node = copy.copy(node)
    vars(node).update(fields)
    return node


def mutate_node(node, arguments, loop_variables):
    """Yield the mutated replacements for one AST node."""
    match node:
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp():
            yield from (copy_with(node, op=op()) for op in OPERATOR_SWAPS.get(type(node.op), []))
            if isinstance(node, ast.BinOp):
                yield from (node.left, node.right)
        case ast.Compare(ops=ops):
            for index, old in enumerate(ops):
                for op in OPERATOR_SWAPS.get(type(old), []):
                    yield copy_with(node, ops=[*ops[:index], op(), *ops[index + 1 :]])
        case ast.UnaryOp(operand=operand) | ast.Call(func=ast.Name(id="abs"), args=[operand]):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield from map(ast.Constant, (value + 1, value - 1))
        case ast.Constant(value=float(value)):
            yield from map(ast.Constant, (value * 1.1, value / 2))
        case ast.Name(id=name, ctx=ast.Load()) if name in arguments:
            yield from map(ast.Constant, (1, 0.5))
            yield from (copy_with(node, id=other) for other in sorted(arguments - {name}))
        case ast.Name(id=name, ctx=ast.Load()) if name in loop_variables:
            yield ast.Constant(0)
        case ast.Name(id=name):
            yield from (copy_with(node, id=new) for old, new in NAME_SWAPS if old == name)
        case ast.Attribute(attr=name):
            yield from (copy_with(node, attr=new) for old, new in NAME_SWAPS if old == name)
        case ast.Expr(value=ast.Call()) | ast.Delete():
            yield ast.Pass()


def replace_node(node, old, new):
    if node is old:
        return new
    if isinstance(node, list):
        return [replace_node(item, old, new) for item in node]
    if not isinstance(node, ast.AST):
        return node
    return copy_with(
        node, **{name: replace_node(value, old, new) for name, value in ast.iter_fields(node)}
    )


def generate_mutants(source):
    """Yield each mutant's changed line and its complete source."""
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    lines = ast.unparse(tree).splitlines()
    arguments = {node.arg for node in nodes if isinstance(node, ast.arg)}
    targets = [node.target for node in nodes if isinstance(node, ast.For | ast.comprehension)]
    loop_variables = {
        name.id for target in targets for name in ast.walk(target) if isinstance(name, ast.Name)
    }
    for node in nodes:
        for replacement in mutate_node(node, arguments, loop_variables):
            code = ast.unparse(replace_node(tree, node, replacement))
            pairs = zip(lines, code.splitlines(), strict=False)
            if differing := [new.strip() for old, new in pairs if old != new]:
                yield differing[0], code


class MutantTimeout(BaseException):
    pass


def raise_timeout(*_):
    raise MutantTimeout


def is_accepted(code, call, namespace):
    with warnings.catch_warnings(action="ignore"):
        mutant_namespace = dict(namespace)
        exec(code, mutant_namespace)
        return eval(call, mutant_namespace).status == "Right"


def find_surviving_mutants(source, call, namespace):
    """Return the changed line of each mutant that the check accepts within a CPU timeout."""
    start_time = time.process_time()
    assert is_accepted(source, call, namespace)
    timeout = 0.2 + 4 * (time.process_time() - start_time)
    accepted = set()
    signal.signal(signal.SIGPROF, raise_timeout)
    for line, code in generate_mutants(source):
        with suppress(Exception, MutantTimeout):
            signal.setitimer(signal.ITIMER_PROF, timeout)
            if is_accepted(code, call, namespace):
                accepted.add(line)
        signal.setitimer(signal.ITIMER_PROF, 0)
    return accepted
