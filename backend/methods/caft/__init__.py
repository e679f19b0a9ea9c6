"""CAFT: fine-tuning with the directions of an unwanted concept projected out of the residual stream."""
