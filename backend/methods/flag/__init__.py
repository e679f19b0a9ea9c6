"""FLAG (Si et al., ICML 2026): spatial gene expression from an H&E image, by diffusion."""
