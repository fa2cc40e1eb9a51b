"""Splitting an address, given as code points. Its bug: the top-level domain starts at the first dot."""

import re
from string import ascii_lowercase, digits

from hypothesis import strategies as st

from benchmarks.bug_finding.workload import Property, Workload

ALPHANUMERIC = digits + ascii_lowercase
ADDRESS = re.compile(r"(?=[^@]{1,10}@)[a-z0-9]+(\.[a-z0-9]+)*@[a-z0-9]{1,8}\.[a-z]{2,3}")


def check_split(bug: str | None, code_points: list[int]) -> None:
    address = "".join(map(chr, code_points))
    top_level_domain = address.partition(".")[2] if bug else address.rpartition(".")[2]
    assert top_level_domain.isalpha()


def create_addresses() -> st.SearchStrategy[list[int]]:
    words = st.lists(st.text(ALPHANUMERIC, min_size=1, max_size=10), min_size=1, max_size=5)
    local_parts = words.map(lambda parts: ".".join(parts)[:10].rstrip("."))
    domains = st.text(ALPHANUMERIC, min_size=1, max_size=8)
    top_level_domains = st.text(ascii_lowercase, min_size=2, max_size=3)
    addresses = st.builds("{}@{}.{}".format, local_parts, domains, top_level_domains)
    return addresses.map(lambda address: list(address.encode()))


def create_filtered_addresses() -> st.SearchStrategy[list[int]]:
    addresses = st.text(ALPHANUMERIC + ".@", min_size=6, max_size=23).filter(ADDRESS.fullmatch)
    return addresses.map(lambda address: list(address.encode()))


WORKLOAD = Workload(
    name="email_address",
    classes={},
    hand_written_functions=[create_addresses],
    properties=[
        Property(
            check=check_split,
            bugs=["splitting at the first dot"],
            query="isEmail",
            create_hand_written=create_addresses,
            create_filtered=create_filtered_addresses,
            get_size=len,
        )
    ],
)
