"""DOVE: cultural value alignment measured from open-ended writing (Lee et al., ICML 2026)."""
