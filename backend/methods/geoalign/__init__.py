"""GeoAlign (Zhou et al. 2026): replace the rollouts whose reward disagrees with the batch's geometry."""
