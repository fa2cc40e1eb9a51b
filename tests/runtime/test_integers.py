"""Integer domains with many holes or many disequalities, and the limit under `ulimit -v`."""

import subprocess
import sys
from random import Random

import pytest

from luck_ls.api.module import loads
from luck_ls.runtime.holes import NO_HOLES, add_hole
from luck_ls.runtime.integers import UNCONSTRAINED, IntegerConstraints
from luck_ls.runtime.links import add_link, create_clique_links, remove_link
from luck_ls.runtime.namespace import Block
from luck_ls.runtime.unknowns import Unknown
from tests.oracle.linked_programs import generate_linked_program
from tests.oracle.programs import get_seeds
from tests.oracle.trees import assert_same_tree


def test_every_version_of_a_set_of_holes_keeps_its_values():
    rng, versions = Random(0), [(NO_HOLES, frozenset())]
    for _ in range(1000):
        holes, expected = versions[-1] if rng.random() < 0.9 else rng.choice(versions[-5:])
        if (value := rng.randrange(2000)) not in expected:
            versions.append((add_hole(holes, value), expected | {value}))
    assert len(versions[-1][1]) > 200
    for holes, expected in versions[::10]:
        assert holes == expected and expected == holes and hash(holes) == hash(expected)
        assert {value for value in range(2000) if value in holes} == expected


@pytest.mark.parametrize("owner_index", [None, 0, 1, 20, 38, 39])
def test_every_version_of_the_pending_constraints_keeps_its_links(owner_index):
    rng, unknowns = Random(0), [Unknown(None, UNCONSTRAINED) for _ in range(150)]
    versions = [((), frozenset())]
    if owner_index is not None:
        pending = create_clique_links(unknowns[:40])[owner_index]
        del unknowns[owner_index]
        versions = [(pending, frozenset([("/=", other) for other in unknowns[:39]]))]
    for _ in range(4000):
        pending, expected = versions[-1] if rng.random() < 0.9 else rng.choice(versions[-5:])
        link = "/=" if rng.random() < 0.95 else "<", rng.choice(unknowns)
        assert (link in pending) == (link in expected)
        if rng.random() < 0.4:
            link = (
                rng.choice([link, pending[0], pending[-1], pending[len(pending) // 2]]) if pending else link
            )
            versions.append((remove_link(pending, link), expected - {link}))
        elif link not in expected:
            versions.append((add_link(pending, link), expected | {link}))
    assert sum(type(pending) is not tuple for pending, _ in versions) > 1000
    for pending, expected in versions:
        links = list(pending)
        assert set(links) == expected and len(pending) == len(links) == len(expected)
        assert links == sorted(links, key=lambda link: link[0] != "/=")


def test_a_chain_of_disequalities_shares_one_table():
    solver, unknown = IntegerConstraints([]), Unknown(None, UNCONSTRAINED)
    assert all(solver.add_comparison("/=", unknown, 2 * value) for value in range(10_000))
    assert len({id(state[2].indices) for _, state in solver.trail[100:]}) == 1


def test_all_different_changes_the_store_a_quadratic_number_of_times():
    size, solver = 60, IntegerConstraints([])
    unknowns = [Unknown(None, (1, size, NO_HOLES, ())) for _ in range(size)]
    for index, unknown in enumerate(unknowns):
        assert all(solver.add_comparison("/=", unknown, other) for other in unknowns[:index])
    for number, unknown in enumerate(unknowns, 1):
        assert solver.narrow(unknown, number, number)
    assert len(solver.trail) < 3 * size**2
    assert max(len(state[3]) for _, state in solver.trail if type(state[3]) is tuple) < size / 2


def test_a_long_chain_of_disequalities_has_an_exact_distribution():
    chain = " && ".join(f"x /= {value}" for value in range(1, 600, 2))
    pi = loads(f"fun f x = between 0 600 x && {chain}").query().distribution(top=None, timeout=600)
    assert set(pi.as_dict()) == set(map(str, range(0, 601, 2)))


def test_the_code_of_an_else_if_chain_is_linear(monkeypatch):
    def count_lines(link_count):
        chain = " else ".join(f"if x == {index} then True" for index in range(link_count))
        lines.clear()
        assert (
            len(loads(f"fun f x = {chain} else x < 0").query(int_range=(-1, 0)).traces().traces) > link_count
        )
        return len(lines)

    lines, add_line = [], Block.add
    monkeypatch.setattr(Block, "add", lambda block, line: lines.append(line) or add_line(block, line))
    assert count_lines(80) < 2.5 * count_lines(40)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit on address space")
def test_the_recursion_limit_comes_before_the_limit_on_address_space(tmp_path):
    (tmp_path / "deep.luck").write_text("fun deep n x = deep (n + 1) x && x > 0")
    script = 'ulimit -v 524288; exec "$0" -m luck_ls.cli sample deep.luck "deep 0" --timeout 600'
    result = subprocess.run(
        ["sh", "-c", script, sys.executable], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 1 and "[recursion-limit]" in result.stderr


@pytest.mark.parametrize("seed", get_seeds(50))
def test_the_choice_tree_of_linked_integers_is_the_oracles(seed):
    source, oracle = generate_linked_program(seed)
    print(source)
    assert_same_tree(oracle)
