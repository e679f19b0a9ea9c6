from tests.training.conftest import cancel_at, float32  # noqa: F401
