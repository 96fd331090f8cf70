"""The Verdict and Report steps of a study."""
