"""sgpc recover"""

from pathlib import Path
from typing import Annotated, Any

from sgpc.cli import common
from sgpc.cli.common import counted
from sgpc.files import SUFFIX, is_sgpc
from sgpc.jobs import recovery


def recover(
    source: Annotated[Any, common.input_argument("IN", "A damaged .sgpc file, or its URL.")],
    target: Annotated[Path, common.output_argument("A new .sgpc file.")],
    force: common.Force = False,
) -> None:
    """Save every sound frame and chunk of a damaged file, and say what is gone."""
    if not is_sgpc(target):
        raise ValueError(f"the output's name must end in {SUFFIX}")
    outcome = recovery.recover(source, target, force)
    saved = f"{counted(outcome.frames, 'frame')} and {counted(outcome.points, 'point')}"
    common.say(f"{source} -> {target}: saved {saved}", outcome.notes)
