"""What a paper needs beyond the verdict: bins, suspects, confounders and a second study."""
