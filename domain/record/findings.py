"""OLD NAME of `domain.matching.findings`."""

import sys

from gisrelay.domain.matching import findings

sys.modules[__name__] = findings
