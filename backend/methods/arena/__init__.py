"""The cooperation arena: do agents help each other when helping is free? (Yadav et al., ICML 2026)"""
