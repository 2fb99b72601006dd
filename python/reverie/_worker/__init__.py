"""Plays Gymnasium environments for the core. It needs only Gymnasium and NumPy, and uses no other
part of the package, since the core also sends it to interpreters that have no Reverie."""
