"""One lock for the brief bookkeeping of all senders and receivers. Coding happens outside it."""

import os
import threading

BOOKKEEPING = threading.Lock()

if hasattr(os, "register_at_fork"):  # So that a child finds no sender or receiver locked, or changed halfway.
    os.register_at_fork(
        before=BOOKKEEPING.acquire, after_in_parent=BOOKKEEPING.release, after_in_child=BOOKKEEPING.release
    )
