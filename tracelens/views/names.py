"""The engine's values that screens name, so that they need import nothing below the views.

This loads NumPy. The screens that are up before the bundle is open import it only for their annotations.
"""

from tracelens.bundle.files import BundleFile
from tracelens.diagnosis.finding import Evidence, Finding, lead_sentence
from tracelens.diagnosis.history.job import Job
from tracelens.diagnosis.history.node_table import Node
from tracelens.diagnosis.messages.census import Message
from tracelens.diagnosis.stacks import Stack
from tracelens.diagnosis.tree import Branch
from tracelens.index.arrays import Integers
from tracelens.index.moments import Zone
from tracelens.index.stream import Row
from tracelens.parsers.failures.vocabulary import Confidence
from tracelens.parsers.records import Level
from tracelens.scan.search import Search
from tracelens.sources.locator import Location
from tracelens.sources.statements.finder import Statement
from tracelens.storage.config import Config
from tracelens.timeline.lanes import Grouping, Lane

__all__ = [
    "Branch",
    "BundleFile",
    "Confidence",
    "Config",
    "Evidence",
    "Finding",
    "Grouping",
    "Integers",
    "Job",
    "Lane",
    "Level",
    "Location",
    "Message",
    "Node",
    "Row",
    "Search",
    "Stack",
    "Statement",
    "Zone",
    "lead_sentence",
]
