"""TRACE: sort old preference pairs under a new policy, and realign a model with the ones that help."""
