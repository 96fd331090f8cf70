"""The Collection view: a map, a search and questions, for samples with few labels or none."""
