def default(_user: object) -> int:
    return 999
