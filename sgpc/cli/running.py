"""Runs a job on a file or a folder, and tells what came of it in one line."""

import sys
from collections.abc import Callable
from typing import Any

from sgpc.cli.common import complain, counted, say, size_text, tolerance_text
from sgpc.files import is_sgpc
from sgpc.jobs.folders import Plan
from sgpc.jobs.job import Job, Location
from sgpc.jobs.outcome import Outcome
from sgpc.jobs.runner import run
from sgpc.progress import progress
from sgpc.text import printable
from sgpc.tolerance import as_tolerance

MOST_NOTES = 4


def run_file(
    work: Callable[..., Outcome], source: Location, other: Location | None, job: Job, scheduler: str | None
) -> Outcome:
    if scheduler is not None:
        raise ValueError("--scheduler is for a folder whose files are each worked on alone")
    with progress(source.name, 1.0) as tick:
        return work(source, other, job, tick)


def report(outcome: Outcome, is_encoded: bool = False) -> None:
    assert outcome.target
    is_encoded = is_encoded or is_sgpc(outcome.target)
    say(f"{outcome.source} -> {outcome.target}: {_figures([outcome], is_encoded)}", _capped(outcome.notes))


def run_folder(
    plan: Callable[..., Plan], source: Location, target: Location | None, job: Job, scheduler: str | None, verb: str
) -> None:
    """Each file that fails gets a line of its own, and makes the status 1."""
    tasks, notes, job = plan(source, target, job)
    outcomes = run(tasks, job, source.name, scheduler)
    notes += dict.fromkeys(note for own in outcomes if own.is_copy or own.is_left for note in own.notes)
    outcomes = [outcome for outcome in outcomes if not outcome.is_left]
    failed = [outcome for outcome in outcomes if outcome.error]
    new = [outcome for outcome in outcomes if not (outcome.error or outcome.was_done)]
    done = [outcome for outcome in new if not outcome.is_copy]
    for outcome in failed:
        complain(f"{outcome.source}: {outcome.error}")
    counts = {
        verb: len(done),
        "the same as copied" if verb == "verified" else "copied": len(new) - len(done),
        "already done": len(outcomes) - len(new) - len(failed),
        "failed": len(failed),
    }
    line = ", ".join(f"{counted(count, 'file')} {state}" for state, count in counts.items() if count)
    if done:
        line += ": " + (contents(done) if verb == "verified" else _figures(done, verb == "encoded"))
    title = f"{source} -> {target}" if target and verb != "verified" else source
    say(f"{title}: {line}", _capped(notes + _grouped(done)))
    if failed:
        sys.exit(1)


def _grouped(done: list[Outcome]) -> list[str]:
    """Each note once, the commonest first, with the files that it is about unless that is clear."""
    notes, by_note = [], dict[str, list[Outcome]]()
    for outcome in done:
        for note in outcome.notes:
            if len(done) == 1 or not note.startswith("measured"):
                by_note.setdefault(note, []).append(outcome)
    for note, sharers in sorted(by_note.items(), key=lambda item: -len(item[1])):
        names = [path.name for path in (sharers[0].source, sharers[0].target) if path]
        if len(sharers) == len(done) or (len(sharers) == 1 and any(name in note for name in names)):
            notes.append(note)
        else:
            notes.append(f"{names[0] if len(sharers) == 1 else counted(len(sharers), 'file')}: {note}")
    return notes


def contents(outcomes: list[Outcome]) -> str:
    frames = sum(outcome.frames for outcome in outcomes)
    parts = [counted(frames, "frame")] if frames != len(outcomes) else []
    parts.append(counted(sum(outcome.points for outcome in outcomes), "point"))
    by_kind: dict[tuple[str, str | None], list[Any]] = {}
    for method, tolerance, unit in (promise for outcome in outcomes for promise in outcome.promises):
        by_kind.setdefault((method, None if tolerance == 0 else unit), []).append(tolerance)
    for (method, unit), tolerances in by_kind.items():
        laxest = max(tolerances, key=lambda tolerance: as_tolerance(tolerance).reach)
        varies = any(tolerance != laxest for tolerance in tolerances)
        parts.append(f"{method}, {tolerance_text(laxest, unit)}{' at most' * varies}")
    return ", ".join(dict.fromkeys(parts))


def _figures(outcomes: list[Outcome], is_encoded: bool) -> str:
    before, after = sum(one.source_size for one in outcomes), sum(one.target_size for one in outcomes)
    ratio = f" ({before / after:.3g} to 1)" if is_encoded else ""
    return f"{size_text(before)} -> {size_text(after)}{ratio}, {contents(outcomes)}"


def _capped(notes: list[str]) -> list[str]:
    """None may go untold, and the closing line must stay readable."""
    for note in notes[MOST_NOTES:]:
        print(f"sgpc: note: {printable(note)}", file=sys.stderr)
    more = len(notes) - MOST_NOTES
    return [*notes[:MOST_NOTES], f"more notes above: {more:,}"] if more > 0 else notes
