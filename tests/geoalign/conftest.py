from tests.training.conftest import cancel_at, float32, models  # noqa: F401
