def default(user: "dict[str, int] | None") -> "int | None":
    return user.get("id") if user else None
