"""After any edits, the cached results for a query equal those for a new file with the same text."""

import random

from luck_ls.ide.result_tracker import QueryOptions, QuerySnapshot, create_snapshot
from luck_ls.inference.requested_settings import RequestedSettings
from luck_ls.lint.static_checks import check_comment_lines
from luck_ls.syntax.source import Source
from luck_ls.typecheck.checker import check_source

COMMENTS = "-- >>> f 2\n-- expect P(measure t > 1) > 0\n-- test measure t < 9\n-- >>> f 2\n-- >>> g\n"
ALTERNATIVES = (
    ("data T = A | B T", "data T = A | C | B T", "data T = A | B T T"),
    ("fun weight = 1", "fun weight = 2", "fun weight = (", "fun weight = 3\nfun weight = 4", ""),
    ("", "sig f :: Int -> T -> Bool", "sig f :: Int -> Bool", "sig f :: ("),
    ("fun f n t = case t of | weight % A -> True | _ -> g n end", "fun f n u = u == A"),
    ("fun g n = length [n] < n", "fun g n = n == weight"),
    ("", "fun length xs = 7", "fun unused = 1"),
    ("fun measure t = 1", "fun measure t = weight", "fun measure t = True"),
)


def describe_queries(name, text):
    checked = check_source(Source(name, text))
    descriptions = [[(each.code, each.span.start) for each in checked.diagnostics]]
    for comment in checked.query_comments:
        _, snapshot = create_snapshot(checked, comment.text, QueryOptions(RequestedSettings(), None))
        errors, fingerprints = check_comment_lines(checked, comment)
        key = isinstance(snapshot, QuerySnapshot) and snapshot.key
        descriptions.append((key, fingerprints, [(each.code, each.span.start) for each in errors]))
    return descriptions


def test_cached_fingerprints_and_diagnostics_equal_new_ones():
    generator = random.Random(1)
    declarations = [each[0] for each in ALTERNATIVES]
    valid_keys = set()
    for step in range(150):
        index = generator.randrange(len(ALTERNATIVES))
        declarations[index] = ALTERNATIVES[index][0] if step % 2 else generator.choice(ALTERNATIVES[index])
        text = COMMENTS + "\n".join(declarations)
        expected = describe_queries(f"new{step}.luck", text)
        assert describe_queries("edited.luck", text) == expected, text
        valid_keys.add(expected[1][0])
    assert len(valid_keys) > 4
