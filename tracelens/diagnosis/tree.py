"""Many stacks as one tree, merged from the outermost frame in, so that the odd one out shows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from tracelens.diagnosis.stacks import Stack
from tracelens.hostlists import fold_hosts
from tracelens.parsers.ranks import fold_numbers
from tracelens.parsers.stacks.traces import Frame

# Some tools print what lies outside these, and some stop at them.
_ROOTS = ("main", "main.main", "start_thread")
_RANK_IN_NAME = re.compile(r"rank[._-]?(\d{1,7})")


@dataclass(slots=True)
class _Node:
    children: dict[str, "_Node"] = field(default_factory=dict)
    stacks: list[tuple[Stack, int]] = field(default_factory=list)  # with the index of this frame in each


@dataclass(frozen=True, slots=True)
class Branch:
    """One line of the tree."""

    depth: int  # in frames
    indent: int  # in forks
    starts_fork: bool
    function: str
    count: int
    ranks: str | None  # folded; these three only where they differ from the line above
    hosts: str | None
    pids: str | None
    example: Stack
    frame: int  # of the example

    @property
    def members(self) -> str:
        """Whose stacks pass through here; empty inside a run of frames that all the same stacks share."""
        who = f"rank {self.ranks}" if self.ranks else f"pid {self.pids}" if self.pids else ""
        words = (f"{self.count} stack{'s' * (self.count != 1)}", who, f"on {self.hosts}" if self.hosts else "")
        return ", ".join(filter(None, words)) if self.starts_fork else ""

    @property
    def text(self) -> str:
        return "  " * self.indent + ("+ " if self.starts_fork else "  ") + self.function


@lru_cache(maxsize=65536)
def _plain(function: str) -> str:
    """gdb and eu-stack pick different aliases of libc's functions."""
    return re.sub(r"^_+(?:GI_+)?", "", function) if function.startswith("__") else function


def _label(frame: Frame) -> str:
    """Not every tool prints the module of a nameless frame, so it cannot tell branches apart."""
    return _plain(frame.function) if frame.function else "??"


def rank_of_stack(stack: Stack) -> int | None:
    in_name = _RANK_IN_NAME.search(stack.file) if stack.rank is None else None
    return int(in_name[1]) if in_name else stack.rank


def merged_stacks(stacks: Sequence[Stack]) -> Iterator[Branch]:
    """At each fork, the branch with most stacks comes first."""
    root = _Node()
    for stack in stacks:
        labels, node = list(map(_label, stack.frames)), root
        outermost = next(
            (index for index in range(len(labels) - 1, -1, -1) if labels[index] in _ROOTS), len(labels) - 1
        )
        for index in range(outermost, -1, -1):
            node = node.children.get(labels[index]) or node.children.setdefault(labels[index], _Node())
            node.stacks.append((stack, index))
    pending = [(label, child, 0, 0, True) for label, child in _least_first(root)]
    while pending:
        label, node, depth, indent, starts_fork = pending.pop()
        members = [stack for stack, _ in node.stacks] if starts_fork else []
        ranks = fold_numbers(rank for stack in members if (rank := rank_of_stack(stack)) is not None) or None
        hosts = fold_hosts(stack.host for stack in members if stack.host) or None
        pids = fold_numbers(stack.pid for stack in members if stack.pid) or None
        yield Branch(depth, indent, starts_fork, label, len(node.stacks), ranks, hosts, pids, *node.stacks[0])
        for label, child in _least_first(node):
            forks = len(child.stacks) < len(node.stacks)
            pending.append((label, child, depth + 1, indent + forks, forks))


def _least_first(node: _Node) -> list[tuple[str, _Node]]:
    return sorted(node.children.items(), key=lambda child: -len(child[1].stacks))[::-1]
