"""What a site's configuration file adds to the built-in systems."""

from tracelens.parsers.site.formats import FORMAT_KEYS, site_format
from tracelens.parsers.site.rules import RULE_KEYS, site_rule
from tracelens.parsers.site.tables import Table
from tracelens.parsers.system import System


def site_system(table: Table) -> System:
    formats = tuple(map(site_format, table.tables("format", FORMAT_KEYS)))
    rules = [site_rule(each, number) for number, each in enumerate(table.tables("rule", RULE_KEYS), 1)]
    return System(
        name="site",
        is_site=True,
        formats=formats,
        signatures=tuple(rule.signature for rule in rules),
        cause_rules=tuple(cause for rule in rules for cause in rule.causes),
        context_rules=tuple(undoing for rule in rules for undoing in rule.undoings),
    )
