from tests.support.login import own_login  # noqa: F401
