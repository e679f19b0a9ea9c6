"""Chat and embedding models, local or behind an OpenAI-compatible endpoint."""
