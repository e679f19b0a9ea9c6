"""One package for each paper. Its `experiments` module is found without being listed anywhere."""
