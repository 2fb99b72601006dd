"""Finds the public sample data sets, which are not part of the project."""

import json
import os
from pathlib import Path

import pytest

SAMPLES = Path(os.environ.get("REVERIE_SAMPLES", Path(__file__).parents[2] / "shared/data"))
TRUTH_FILE = SAMPLES / "ground-truth.json"
TRUTH = json.loads(TRUTH_FILE.read_text()) if TRUTH_FILE.exists() else {}

needs_samples = pytest.mark.skipif(not TRUTH, reason="REVERIE_SAMPLES names no sample data sets")
