"""What each security tool's fields mean, as data, and how that is read from a table."""

from models.tools.description import Log, Tool
from models.tools.presets import PRESETS
from models.tools.recognition import Recognised, recognise

__all__ = ["PRESETS", "Log", "Recognised", "Tool", "recognise"]
