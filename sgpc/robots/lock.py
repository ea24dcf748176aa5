"""One lock for the brief bookkeeping of all senders and receivers. Coding happens outside it."""

from sgpc.parallel import fork_safe_lock

BOOKKEEPING = fork_safe_lock()
