"""Reading values from Python source without running it."""

import ast

from hypothesis import given
from hypothesis import strategies as st

from orchestrator.config.python_source import UNKNOWN, SourceReader

EXPRESSIONS = st.recursive(
    st.sampled_from(["0", "2", "0.5", "'a'", "None", "known", "unknown", "(2, 'a')"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [f"({{}} {word} {{}})" for word in ("+", "-", "/", "==", "!=", "in", "and", "or")]
            + ["(not {})", "str({})", "int({})", "({} if {} else 2)"]
        ),
        inner,
        inner,
    ),
    max_leaves=6,
)


@given(EXPRESSIONS)
def test_a_value_that_is_read_is_the_one_that_python_computes(expression):
    reader = SourceReader({})
    reader.follow(ast.parse(f"known = 3\nresult = {expression}").body)
    if (value := reader.names["result"].value) is not UNKNOWN:
        for unknown in (0, "b"):
            computed = eval(expression.replace("(2, 'a')", "[2, 'a']"), {"known": 3, "unknown": unknown})
            assert value == computed
