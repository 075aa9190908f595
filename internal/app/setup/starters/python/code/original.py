def default(user: dict[str, int]) -> int:
    return user["id"]
