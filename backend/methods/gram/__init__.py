"""Gradient-routed auxiliary modules (Roland et al., Modular Pretraining Enables Access Control)."""
