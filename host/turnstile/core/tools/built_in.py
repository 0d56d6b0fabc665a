"""The tools that Turnstile itself offers. They pass the gate like any other. To add one, give it a file and a row."""

from turnstile.core.tools.delegate import DELEGATE
from turnstile.core.tools.load_skill import LOAD_SKILL
from turnstile.core.tools.read_result import READ_RESULT
from turnstile.core.tools.run_program import RUN_PROGRAM
from turnstile.core.tools.save_file import SAVE_FILE

BUILT_INS = (READ_RESULT, DELEGATE, RUN_PROGRAM, SAVE_FILE, LOAD_SKILL)
BUILT_IN_TOOLS = tuple(built_in.tool for built_in in BUILT_INS)
