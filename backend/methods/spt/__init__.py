"""Split Personality Training: a reviewer in an adapter, switched on only after the model has answered."""
