"""Runs Gymnasium environments for the C++ core. This code needs only Gymnasium and NumPy, and
imports no other part of the package, because the core also sends it to interpreters where Reverie
is not installed."""
