"""How the built-in judge reads a remark into wishes: rules for what is explicit, a model for the rest."""
