"""Links that hold a secret. It goes after the `#`, which browsers send to no server or proxy."""


def first_admin_link(secret: str) -> str:
    return f"/app/first-admin#{secret}"


def password_link(secret: str) -> str:
    return f"/app/password#{secret}"


def demo_link(password: str) -> str:
    return f"/app/sign-in#{password}"
