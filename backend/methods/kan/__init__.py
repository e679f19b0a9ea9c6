"""Two-layer Kolmogorov-Arnold networks, trained by gradient descent with and without privacy."""
