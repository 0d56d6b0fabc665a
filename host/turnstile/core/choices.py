"""The modes and the efforts. They stand alone because the command line lists them before anything else is loaded."""

from typing import Literal

Mode = Literal["ask-all", "default", "read-only", "allow-all"]
Effort = Literal["low", "medium", "high", "xhigh", "max"]
