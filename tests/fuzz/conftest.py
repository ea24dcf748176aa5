"""What the fuzz targets share. SGPC_FUZZ_SECONDS turns each short seeded run into one of that much CPU time."""

import faulthandler
import itertools
import os
import random
import sys
import time
import traceback
import warnings
from contextlib import suppress

import pytest

import sgpc
from sgpc.container.binary import Reader, Writer
from sgpc.container.records import HEADER, Record, RecordReader, RecordWriter, Type
from sgpc.container.storage import in_memory

SECONDS = float(os.environ.get("SGPC_FUZZ_SECONDS", 0))
SHORT_ROUNDS = 300
HANG_SECONDS = 300  # For one input, under the sanitizers on a busy machine.
EXTREMES = [
    b"\0",
    b"\1",
    b"\x7f",
    b"\x80",
    b"\xff",
    b"\xff\xff\x7f",
    b"\xff" * 9 + b"\1",
    b"\0\0\xc0\x7f",
    b"\0\0\x80\x7f",
]


class Mutator(random.Random):
    def mutated(self, data, extremes=EXTREMES):
        """Changes a few places, more often near the start, where the sizes and settings are."""
        data = bytearray(data)
        for _ in range(self.choice([1, 1, 1, 2, 6])):
            early = max(int(len(data) ** self.random()) - 1, 0)
            at = early if self.random() < 0.7 else self.randint(0, len(data))
            near = bytes([data[at] + self.choice([-1, 1, 2, 16]) & 255]) if at < len(data) else b""
            noise = self.randbytes(1), self.randbytes(self.randrange(30))
            new = self.choice([b"", near, near, *noise, self.choice(extremes)])
            data[at : at + self.choice([len(new), len(new), 1, 0, len(data)])] = new
        return bytes(data)

    def forged(self, data, types):
        """A .sgpc file with one record of these types changed, and its checksums and lengths repaired."""
        reader = RecordReader(in_memory(data))
        records = [reader.load(entry) for entry in reader.walk() if entry.type != Type.INDEX]
        index = self.choice([i for i, record in enumerate(records) if record.type in types])
        kind, summary, body = records[index]
        if types == set(Type) and self.random() < 0.3:
            records.insert(self.randrange(len(records)), Record(self.choice([kind, self.randrange(8)]), summary, body))
        elif self.random() < 0.08:
            records[index] = Record(kind, self.mutated(summary)[:255], body)
        else:
            records[index] = Record(
                kind, summary, self._with_a_mutated_part(body) if kind == Type.CHUNK else self.mutated(body)
            )
        pieces, writer = [HEADER], RecordWriter()
        for record in records:
            if record.type == Type.END:
                pieces.append(writer.end())
                writer = RecordWriter()
            else:
                is_rest = record.type == Type.REFINEMENT
                pieces.append(writer.add(record._replace(summary=pieces[-1][-8:-4]) if is_rest else record))
        return b"".join(pieces)

    def _with_a_mutated_part(self, body):
        reader, parts, writer = Reader(body, "chunk"), [], Writer()
        while reader.remaining:
            parts.append(bytes(reader.block()))
        chosen = self.choice([*range(len(parts)), 0, min(1, len(parts) - 1)])
        for index, part in enumerate(parts):
            writer.block(self.mutated(part) if index == chosen else part)
        return bytes(writer)


@pytest.fixture
def seeds():
    """seeds(rounds): the same few in a short run, and new ones for as long as a long run lasts."""

    def some(rounds):
        if not SECONDS:
            return range(rounds)
        end = time.process_time() + SECONDS
        return itertools.takewhile(lambda _: time.process_time() < end, itertools.count(time.time_ns()))

    return some


@pytest.fixture
def fuzz(request, seeds):
    """Calls `attempt(mutator)` for each seed. It must return or raise an sgpc.Error, and only sgpc may warn."""

    def run(attempt):
        tried, accepted, faults = 0, 0, {}
        for seed in seeds(SHORT_ROUNDS):
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True, file=sys.__stderr__)
            tried += 1
            try:
                with warnings.catch_warnings(), suppress(sgpc.Error):
                    warnings.simplefilter("error")
                    for expected in (sgpc.NotStoredWarning, sgpc.UnfinishedWarning):
                        warnings.simplefilter("ignore", expected)
                    warnings.filterwarnings("ignore", ".*has float64 coordinates")
                    attempt(Mutator(seed))
                    accepted += 1
            except Exception as error:  # The run goes on, and keeps the first fault from each line.
                line = traceback.extract_tb(error.__traceback__)[-1][:2]
                faults.setdefault(line, f"seed {seed}\n{traceback.format_exc()}")
            finally:
                faulthandler.cancel_dump_traceback_later()
        print(f"\n{request.node.name}: {accepted} of {tried} inputs were accepted")
        assert not faults, "\n".join(faults.values())
        assert 0 < accepted < tried  # Else the changes never reach the inner code, or never matter.

    return run
