"""The New samples step of a study."""
