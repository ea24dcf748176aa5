"""Serialised messages in and out of bags, whatever they hold."""
