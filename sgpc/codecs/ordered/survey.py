"""Airborne surveys: returns and time go first, since they say where the next point lies."""

from sgpc.codecs.attributes import FieldChain
from sgpc.codecs.columns import Surroundings


def code_leads(chain: FieldChain) -> list[Surroundings]:
    return [Surroundings()]
